import { AgentContext, type agentEffects } from '../../../machines/agent.ts';
import { AttemptContext, type attemptEffects } from '../../../machines/attempt-setup.ts';
import { ClassifierContext } from '../../../machines/classifier.ts';
import { DecisionContext, type decisionEffects } from '../../../machines/decision.ts';
import { DraftContext } from '../../../machines/draft.ts';
import { GateContext, type gateEffects } from '../../../machines/gate-setup.ts';
import { JudgeContext, type judgeEffects } from '../../../machines/judge.ts';
import { LandContext, type landEffects } from '../../../machines/land.ts';
import { ReviewContext, type reviewEffects } from '../../../machines/review.ts';
import { RunContext, type runEffects } from '../../../machines/run-context.ts';
import { StagesContext, type stagesEffects, type steeringEffects } from '../../../machines/stages-setup.ts';
import { SubAgentContext, type subAgentEffects } from '../../../machines/sub-agent-setup.ts';
import { SuiteContext, type suiteEffects } from '../../../machines/suite.ts';
import { TaskContext, type taskEffects } from '../../../machines/task.ts';
import { TodoContext } from '../../../machines/todo.ts';
import { WorkersContext, type workersEffects } from '../../../machines/workers.ts';
import { runAgent } from '../../actors/agent/run-agent.ts';
import { askForProof } from '../../actors/attempt/ask-for-proof.ts';
import { discardChanges } from '../../actors/attempt/discard.ts';
import { evaluateReview } from '../../actors/attempt/evaluate-review.ts';
import { inheritChanges, rebase } from '../../actors/attempt/rebase.ts';
import { speculate } from '../../actors/attempt/speculate.ts';
import { testAlone } from '../../actors/attempt/test-alone.ts';
import { evaluateDecision } from '../../actors/decision/evaluate-decision.ts';
import { recordDecision, refuseDecision } from '../../actors/decision/record-decision.ts';
import { evaluateChecks } from '../../actors/gate/evaluate-checks.ts';
import { findEvidence } from '../../actors/gate/find-evidence.ts';
import { listChecks } from '../../actors/gate/list-checks.ts';
import { retakeBaseline, runCheck, runCheckWithOriginalTests } from '../../actors/gate/run-check.ts';
import { setUp } from '../../actors/gate/set-up.ts';
import { openRuling, recordRuling } from '../../actors/judge/record.ts';
import { moveBranch } from '../../actors/land/move-branch.ts';
import { prepareCommit } from '../../actors/land/prepare-commit.ts';
import { runHooks } from '../../actors/land/run-hooks.ts';
import { setUpCheckout, updateCheckout } from '../../actors/land/update-checkout.ts';
import { closeReview, openReview } from '../../actors/review/record.ts';
import { addFollowUp } from '../../actors/run/add-follow-up.ts';
import { findNextTask } from '../../actors/run/find-next-task.ts';
import { rereadPlan } from '../../actors/run/reread-plan.ts';
import { tickPlan } from '../../actors/run/tick-plan.ts';
import {
  type Actor,
  type Budget,
  type CommandScope,
  type Delegation,
  inWorkspace,
  type Models,
  type Retrieval,
  type Scheduling,
  type Steering,
} from '../../actors/shared/scope.ts';
import {
  checkRewind,
  interpret,
  listen,
  noteHint,
  reply,
  setDeadline,
  showStage,
} from '../../actors/stages/steering.ts';
import { askModel } from '../../actors/sub-agent/ask-model.ts';
import { openConversation } from '../../actors/sub-agent/open-conversation.ts';
import { useTool } from '../../actors/sub-agent/use-tool.ts';
import { waitOut } from '../../actors/sub-agent/wait.ts';
import { reportBaseline, takeBaseline } from '../../actors/suite/baseline.ts';
import { confirmSuite } from '../../actors/suite/confirm.ts';
import { findRepair } from '../../actors/suite/find-repair.ts';
import { noteTrust, proveWorkspace } from '../../actors/suite/prove.ts';
import { reportRegression, testWithout } from '../../actors/suite/regression.ts';
import { closeAttempt } from '../../actors/task/close-attempt.ts';
import { completeTask } from '../../actors/task/complete-task.ts';
import { failTask } from '../../actors/task/fail-task.ts';
import { openAttempt } from '../../actors/task/open-attempt.ts';
import { completeCommitTask, deferTask } from '../../actors/task/settle-task.ts';
import { waitAwake } from '../../actors/workers/wait-awake.ts';
import { boundTo, type Effects } from '../../persistence/runtime/effects.ts';
import type { ContextSchemas } from '../../persistence/runtime/restorable.ts';

/** All that a run's actors need between them. */
export type Scope = CommandScope & Models & Budget & Delegation & Retrieval & Scheduling & Steering;
type ActorsOf<Declared> = { [Name in keyof Declared]: Actor<Declared[Name], Scope> };

const ACTORS = {
  ...({ findNextTask, tickPlan, rereadPlan, addFollowUp } satisfies ActorsOf<typeof runEffects>),
  ...({
    takeBaseline,
    proveWorkspace,
    noteTrust,
    reportBaseline,
    confirmSuite,
    testWithout,
    reportRegression,
    findRepair,
  } satisfies ActorsOf<typeof suiteEffects>),
  ...({ openReview, closeReview } satisfies ActorsOf<typeof reviewEffects>),
  ...({ openAttempt, completeTask, closeAttempt, failTask, deferTask, completeCommitTask } satisfies ActorsOf<
    typeof taskEffects
  >),
  ...({
    inheritChanges,
    speculate,
    rebase,
    evaluateReview,
    askForProof,
    discardChanges,
    setUpCheckout,
    testAlone,
  } satisfies ActorsOf<typeof attemptEffects>),
  ...({
    openConversation: inWorkspace(openConversation),
    askModel,
    useTool: inWorkspace(useTool),
    waitOut,
  } satisfies ActorsOf<typeof subAgentEffects>),
  ...({ runAgent, waitOut } satisfies ActorsOf<typeof agentEffects>),
  ...({
    setUp: inWorkspace(setUp),
    listChecks: inWorkspace(listChecks),
    runCheck: inWorkspace(runCheck),
    retakeBaseline: inWorkspace(retakeBaseline),
    runCheckWithOriginalTests: inWorkspace(runCheckWithOriginalTests),
    evaluateChecks: inWorkspace(evaluateChecks),
    findEvidence: inWorkspace(findEvidence),
  } satisfies ActorsOf<typeof gateEffects>),
  ...({ openRuling: inWorkspace(openRuling), recordRuling } satisfies ActorsOf<typeof judgeEffects>),
  ...({ runHooks, prepareCommit, moveBranch, updateCheckout, setUpCheckout } satisfies ActorsOf<typeof landEffects>),
  ...({ evaluateDecision, recordDecision, discardChanges, refuseDecision } satisfies ActorsOf<typeof decisionEffects>),
  ...({ waitAwake } satisfies ActorsOf<typeof workersEffects>),
  ...({ setDeadline, showStage, listen, interpret, reply, checkRewind, noteHint } satisfies ActorsOf<
    typeof stagesEffects & typeof steeringEffects
  >),
};

export const CONTEXTS: ContextSchemas = {
  run: RunContext,
  suite: SuiteContext,
  review: ReviewContext,
  task: TaskContext,
  attempt: AttemptContext,
  'sub-agent': SubAgentContext,
  agent: AgentContext,
  gate: GateContext,
  judge: JudgeContext,
  land: LandContext,
  decision: DecisionContext,
  workers: WorkersContext,
  stages: StagesContext,
  classifier: ClassifierContext,
  draft: DraftContext,
  todo: TodoContext,
};

/** Gives each effect that the machines declare its actor. */
export const effectsIn = (scope: Scope): Effects => boundTo(scope, ACTORS);
