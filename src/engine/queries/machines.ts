import type { AnyStateMachine } from 'xstate';
import { agentMachine } from '../../../machines/agent.ts';
import { attemptMachine } from '../../../machines/attempt.ts';
import { classifierMachine } from '../../../machines/classifier.ts';
import { decisionMachine } from '../../../machines/decision.ts';
import { draftMachine } from '../../../machines/draft.ts';
import { gateMachine } from '../../../machines/gate.ts';
import { judgeMachine } from '../../../machines/judge.ts';
import { landMachine } from '../../../machines/land.ts';
import { pullRequestMachine } from '../../../machines/pull-request.ts';
import { reviewMachine } from '../../../machines/review.ts';
import { runMachine } from '../../../machines/run.ts';
import { stagesMachine } from '../../../machines/stages.ts';
import { subAgentMachine } from '../../../machines/sub-agent.ts';
import { suiteMachine } from '../../../machines/suite.ts';
import { taskMachine } from '../../../machines/task.ts';
import { todoMachine } from '../../../machines/todo.ts';
import { workersMachine } from '../../../machines/workers.ts';

const ALL: AnyStateMachine[] = [
  runMachine,
  taskMachine,
  attemptMachine,
  subAgentMachine,
  agentMachine,
  gateMachine,
  judgeMachine,
  landMachine,
  suiteMachine,
  reviewMachine,
  decisionMachine,
  workersMachine,
  pullRequestMachine,
  stagesMachine,
  classifierMachine,
  todoMachine,
  draftMachine,
];

export const MACHINES: ReadonlyMap<string, AnyStateMachine> = new Map(ALL.map((machine) => [machine.id, machine]));
