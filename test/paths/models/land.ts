import {
  blocked,
  controlOnly,
  failures,
  gave,
  key,
  kinds,
  nothing,
  onlyIf,
  policy,
  reason,
  resume,
  saysWhyItPauses,
  since,
} from './samples.ts';

const usual = { ...key, retryModelIndex: 0, isGated: true, haveHooksPassed: false, policy };
const endedAs = (kind, { after }) => after.output?.kind === kind;

export default {
  inputs: [
    usual,
    { ...usual, haveHooksPassed: true },
    { ...usual, isGated: false },
    { ...usual, policy: { ...policy, shouldCommit: false } },
  ],
  essence: (context) => context,
  events: (state) => [
    resume(state),
    { type: 'WITHDRAW' },
    ...onlyIf(state.matches('rewording'), controlOnly(state), { type: 'PAUSE', reason }),
  ],
  outputs: {
    committer: () => failures(null),
    runHooks: (_, { hookRounds }) =>
      [false, true].flatMap((hasWritten) => [
        { kind: 'accepted', hasWritten },
        { kind: 'refused', detail: 'pre-commit', hasWritten },
        { kind: 'messageRefused', reason, canReword: hookRounds === 0, hasWritten },
      ]),
    prepareCommit: () => [...kinds('prepared', 'stale'), blocked],
    moveBranch: () => [...kinds('moved', 'stale', 'commitGone'), blocked],
    // Only a change that has no commit can still be given up here.
    updateCheckout: (_, context) => kinds('updated', 'needsSetup', ...(context.policy.shouldCommit ? [] : ['stale'])),
    setUpCheckout: nothing,
  },
  invariants: {
    ...saysWhyItPauses,
    'no commit is made before the hooks have accepted it': ({ effect, after }, before) =>
      effect !== 'prepareCommit' ||
      (after.context.haveHooksPassed && (before.findLast(gave('runHooks'))?.output.kind ?? 'accepted') === 'accepted'),
    "what a hook has written into a task's change is never committed untested": ({ effect, after }, before) =>
      effect !== 'prepareCommit' || !after.context.isGated || !before.some(({ output }) => output?.hasWritten),
    'a hook that mends a file is run again, but not for ever': (step, before) =>
      !gave('runHooks', 'refused')(step) ||
      endedAs('refused', step) === (!step.output.hasWritten || before.filter(gave('runHooks')).length === 2),
    'a refused message never costs the change': (step) =>
      !gave('runHooks', 'messageRefused')(step) || step.after.value === 'rewording' || endedAs('blocked', step),
    'the branch moves only to a commit that is there': ({ effect }, before) =>
      effect !== 'moveBranch' ||
      since(before, gave('moveBranch', 'commitGone')).some(gave('prepareCommit', 'prepared')),
    "the user's files change only after the branch has moved": ({ effect, policy }, before) =>
      effect !== 'updateCheckout' || policy.shouldCommit === before.some(gave('moveBranch', 'moved')),
    'once the branch has moved, or may have, nothing withdraws the change': (step, before) =>
      !endedAs('withdrawn', step) ||
      !since(before, gave('moveBranch', 'commitGone')).some(gave('prepareCommit', 'prepared')),
    "it has landed only once the checkout's files and dependencies are up to date": (step) =>
      endedAs('landed', step) === (gave('updateCheckout', 'updated')(step) || gave('setUpCheckout')(step)),
  },
};
