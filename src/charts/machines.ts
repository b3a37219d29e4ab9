import type { AnyStateMachine } from 'xstate';
import { agentMachine } from '../../machines/agent.ts';
import { classifierMachine } from '../../machines/classifier.ts';
import { decisionMachine } from '../../machines/decision.ts';
import { draftMachine } from '../../machines/draft.ts';
import { gateMachine } from '../../machines/gate.ts';
import { runMachine } from '../../machines/run.ts';
import { stagesMachine } from '../../machines/stages.ts';
import { subAgentMachine } from '../../machines/sub-agent.ts';
import { taskMachine } from '../../machines/task.ts';
import { todoMachine } from '../../machines/todo.ts';

const ALL: AnyStateMachine[] = [
  runMachine,
  taskMachine,
  subAgentMachine,
  agentMachine,
  gateMachine,
  decisionMachine,
  stagesMachine,
  classifierMachine,
  todoMachine,
  draftMachine,
];

export const MACHINES: ReadonlyMap<string, AnyStateMachine> = new Map(ALL.map((machine) => [machine.id, machine]));
