import { AgentContext, type agentEffects } from '../../machines/agent.ts';
import { ClassifierContext } from '../../machines/classifier.ts';
import { DecisionContext, type decisionEffects } from '../../machines/decision.ts';
import { DraftContext } from '../../machines/draft.ts';
import { GateContext, type gateEffects } from '../../machines/gate.ts';
import { RunContext, type runEffects } from '../../machines/run-setup.ts';
import { StagesContext, type stagesEffects, type steeringEffects } from '../../machines/stages-setup.ts';
import { SubAgentContext, type subAgentEffects } from '../../machines/sub-agent-setup.ts';
import { TaskContext, type taskEffects } from '../../machines/task-setup.ts';
import { TodoContext } from '../../machines/todo.ts';
import { runAgent } from '../actors/agent/run-agent.ts';
import { recordDecision, refuseDecision } from '../actors/decision/record-decision.ts';
import { weighDecision } from '../actors/decision/weigh-decision.ts';
import { listTrials } from '../actors/gate/list-trials.ts';
import { runTrial, runTrialAsTheyWere } from '../actors/gate/run-trial.ts';
import { setUp, undoSetup } from '../actors/gate/set-up.ts';
import { weighTrials } from '../actors/gate/weigh-trials.ts';
import { addFollowUp } from '../actors/run/add-follow-up.ts';
import { findNextTask } from '../actors/run/find-next-task.ts';
import { findRepair } from '../actors/run/find-repair.ts';
import { rereadPlan } from '../actors/run/reread-plan.ts';
import { confirmSuite, surveySuite } from '../actors/run/run-suite.ts';
import { tickPlan } from '../actors/run/tick-plan.ts';
import type { Actor, Scope } from '../actors/scope.ts';
import { untilAborted } from '../actors/sleep-until.ts';
import * as steering from '../actors/stages/steering.ts';
import { askModel } from '../actors/sub-agent/ask-model.ts';
import { openConversation } from '../actors/sub-agent/open-conversation.ts';
import { useTool } from '../actors/sub-agent/use-tool.ts';
import { announceWait, waitUntil } from '../actors/sub-agent/wait.ts';
import { writePatch } from '../actors/sub-agent/write-patch.ts';
import { carryOver, inheritChanges, testAlone } from '../actors/task/carry-over.ts';
import { closeAttempt } from '../actors/task/close-attempt.ts';
import { completeTask } from '../actors/task/complete-task.ts';
import { doubtCopy } from '../actors/task/doubt-copy.ts';
import { failTask } from '../actors/task/fail-task.ts';
import { inspectChanges } from '../actors/task/inspect-changes.ts';
import { landCommit } from '../actors/task/land-commit.ts';
import { openAttempt } from '../actors/task/open-attempt.ts';
import { prepareCommit } from '../actors/task/prepare-commit.ts';
import { rollBack } from '../actors/task/roll-back.ts';
import { runHooks } from '../actors/task/run-hooks.ts';
import { deferTask, serveTask } from '../actors/task/settle-task.ts';
import { weighReview } from '../actors/task/weigh-review.ts';
import { testAhead } from '../actors/workers/test-ahead.ts';
import { whereItWorks } from '../actors/workshops.ts';
import type { ContextSchemas } from '../persistence/restorable.ts';
import { boundTo, type Effects, type Step } from '../persistence/runtime.ts';

type Declared = typeof runEffects &
  typeof taskEffects &
  typeof subAgentEffects &
  typeof agentEffects &
  typeof gateEffects &
  typeof decisionEffects &
  typeof stagesEffects &
  typeof steeringEffects;

const ACTORS: { [Name in keyof Declared]: Actor<Declared[Name]> } = {
  findNextTask,
  tickPlan,
  rereadPlan,
  addFollowUp,
  weighDecision,
  recordDecision,
  refuseDecision,
  deferTask,
  serveTask,
  surveySuite,
  confirmSuite,
  findRepair,
  openAttempt,
  carryOver,
  inheritChanges: whereItWorks(inheritChanges),
  weighReview,
  testAhead,
  testAlone,
  doubtCopy,
  inspectChanges: whereItWorks(inspectChanges),
  setUp: whereItWorks(setUp),
  listTrials: whereItWorks(listTrials),
  runTrial: whereItWorks(runTrial),
  runTrialAsTheyWere: whereItWorks(runTrialAsTheyWere),
  weighTrials: whereItWorks(weighTrials),
  undoSetup,
  runHooks,
  prepareCommit,
  landCommit,
  completeTask,
  rollBack,
  closeAttempt,
  failTask,
  openConversation: whereItWorks(openConversation),
  askModel,
  runAgent,
  announceWait,
  waitUntil,
  useTool: whereItWorks(useTool),
  writePatch: whereItWorks(writePatch),
  ...steering,
};

export const CONTEXTS: ContextSchemas = {
  run: RunContext,
  task: TaskContext,
  'sub-agent': SubAgentContext,
  agent: AgentContext,
  gate: GateContext,
  stages: StagesContext,
  classifier: ClassifierContext,
  decision: DecisionContext,
  draft: DraftContext,
  todo: TodoContext,
};

/** Gives each effect that the machines declare its actor. */
export const effectsIn = (scope: Scope): Effects => boundTo(scope, ACTORS);

const held = (_: unknown, { signal }: Step): Promise<never> => untilAborted(signal);

/** Overrides the effects that would carry a task forward, for a process that is there only for a decision. */
export const HELD_EFFECTS: { [Name in keyof Declared]?: typeof held } = {
  openAttempt: held,
  openConversation: held,
  askModel: held,
  useTool: held,
  runAgent: held,
  carryOver: held,
  doubtCopy: held,
  testAlone: held,
  testAhead: held,
  setUp: held,
  runTrial: held,
  runTrialAsTheyWere: held,
  surveySuite: held,
  confirmSuite: held,
};
