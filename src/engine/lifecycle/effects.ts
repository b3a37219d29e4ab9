import { AgentContext, type agentEffects } from '../../../machines/agent.ts';
import { AttemptContext, type attemptEffects } from '../../../machines/attempt-setup.ts';
import { ClassifierContext } from '../../../machines/classifier.ts';
import { DecisionContext, type decisionEffects } from '../../../machines/decision.ts';
import { DraftContext } from '../../../machines/draft.ts';
import { GateContext, type gateEffects } from '../../../machines/gate-setup.ts';
import { JudgeContext, type judgeEffects } from '../../../machines/judge.ts';
import { LandContext, type landEffects } from '../../../machines/land.ts';
import { PullRequestContext } from '../../../machines/pull-request.ts';
import { ReviewContext, type reviewEffects } from '../../../machines/review.ts';
import { RunContext, type runEffects } from '../../../machines/run-context.ts';
import type { Policy } from '../../../machines/shared/vocabulary.ts';
import { StagesContext, type stagesEffects, type steeringEffects } from '../../../machines/stages-setup.ts';
import { SubAgentContext, type subAgentEffects } from '../../../machines/sub-agent-setup.ts';
import { SuiteContext, type suiteEffects } from '../../../machines/suite.ts';
import { TaskContext, type taskEffects } from '../../../machines/task.ts';
import { TodoContext } from '../../../machines/todo.ts';
import { WorkersContext, type workersEffects } from '../../../machines/workers.ts';
import { agentActors } from '../../actors/agent/run-agent.ts';
import { conclusionActors } from '../../actors/attempt/conclude.ts';
import { rebaseActors } from '../../actors/attempt/rebase.ts';
import { decisionActors } from '../../actors/decision.ts';
import { checkActors } from '../../actors/gate/checks.ts';
import { evaluationActors } from '../../actors/gate/evaluate.ts';
import { setupActors } from '../../actors/gate/set-up.ts';
import { judgeActors } from '../../actors/judge.ts';
import { commitActors } from '../../actors/land/commit.ts';
import { checkoutActors } from '../../actors/land/update-checkout.ts';
import { reviewActors } from '../../actors/review.ts';
import { scheduleActors } from '../../actors/run/find-next-task.ts';
import { revisionActors } from '../../actors/run/revise.ts';
import { tickActors } from '../../actors/run/tick-plan.ts';
import type {
  Actor,
  Budget,
  CommandScope,
  Delegation,
  Models,
  Retrieval,
  Scheduling,
  Steering,
} from '../../actors/shared/scope.ts';
import { waitActors } from '../../actors/shared/waits.ts';
import { steeringActors } from '../../actors/stages/steering.ts';
import { turnActors } from '../../actors/sub-agent/conversation.ts';
import { openingActors } from '../../actors/sub-agent/open-conversation.ts';
import { toolActors } from '../../actors/sub-agent/use-tool.ts';
import { baselineActors } from '../../actors/suite/baseline.ts';
import { confirmationActors } from '../../actors/suite/confirm.ts';
import { oldFailureActors } from '../../actors/suite/old-failures.ts';
import { trustActors } from '../../actors/suite/prove.ts';
import { regressionActors } from '../../actors/suite/regression.ts';
import { attemptActors } from '../../actors/task/attempts.ts';
import { endingActors } from '../../actors/task/endings.ts';
import { hasAgent, type Settings } from '../../core/settings/settings.ts';
import { boundTo, type Effects } from '../../persistence/runtime/effects.ts';
import type { ContextSchemas } from '../../persistence/runtime/restorable.ts';

/** All that a run's actors need between them. */
export type Scope = CommandScope & Models & Budget & Delegation & Retrieval & Scheduling & Steering;
type Declared = typeof runEffects &
  typeof suiteEffects &
  typeof reviewEffects &
  typeof taskEffects &
  typeof attemptEffects &
  typeof subAgentEffects &
  typeof agentEffects &
  typeof gateEffects &
  typeof judgeEffects &
  typeof landEffects &
  typeof decisionEffects &
  typeof workersEffects &
  typeof stagesEffects &
  typeof steeringEffects;

/** The compiler sees that each declared effect has its actor. */
const ACTORS: { [Name in keyof Declared]: Actor<Declared[Name], Scope> } = {
  ...agentActors,
  ...rebaseActors,
  ...conclusionActors,
  ...decisionActors,
  ...setupActors,
  ...checkActors,
  ...evaluationActors,
  ...judgeActors,
  ...commitActors,
  ...checkoutActors,
  ...reviewActors,
  ...scheduleActors,
  ...revisionActors,
  ...tickActors,
  ...waitActors,
  ...steeringActors,
  ...turnActors,
  ...openingActors,
  ...toolActors,
  ...baselineActors,
  ...confirmationActors,
  ...oldFailureActors,
  ...trustActors,
  ...regressionActors,
  ...attemptActors,
  ...endingActors,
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
  'pull-request': PullRequestContext,
};

/** Gives each effect that the machines declare its actor. */
export const effectsIn = (scope: Scope): Effects => boundTo(scope, ACTORS);

/** What the settings alone tell the machines' guards. */
export const policyOf = (settings: Settings): Policy => ({
  maxAttempts: settings.maxAttempts,
  maxTurns: settings.maxTurns,
  maxOutageMs: settings.outageTimeout * 1000,
  hasAgent: hasAgent(settings),
  isJudgeDelegated: false,
  jobs: settings.jobs,
  keepsGoing: settings.keepGoing,
  shouldCommit: settings.commit,
  shouldTick: settings.tick,
  shouldStep: settings.step,
  hasStrictTests: settings.strictTests,
  requiresProof: settings.requireProof,
  review: settings.review,
  maxFixes: settings.reviewFixes,
  trustsWorkspaces: settings.workspace === 'isolated',
  isControlOnly: false,
});
