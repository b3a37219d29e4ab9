import type { Policy } from '../../../machines/shared/vocabulary.ts';
import { hasAgent, type Settings } from '../../core/settings/settings.ts';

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
