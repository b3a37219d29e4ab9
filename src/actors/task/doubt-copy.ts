import type { taskEffects } from '../../../machines/task-setup.ts';
import { isGreen, knownBy } from '../../gate/trial.ts';
import { historiesOf } from '../../patch/change-set.ts';
import { passesOf } from '../../results/results.ts';
import { oneLine } from '../../text/printable.ts';
import { bringTo } from '../../workspace/files.ts';
import type { Actor } from '../scope.ts';

/** Runs the command that the gate failed on without the attempt's change, and compares that with how it stands in the project. */
export const doubtCopy: Actor<typeof taskEffects.doubtCopy> = async (scope, key, step) => {
  const { store, settings, workshops, secrets } = scope;
  const command = store.gates.lastTried(key) ?? '';
  const standing = store.standings.get(command);
  if (!standing || scope.workers || workshops.fairFor.has(command) || store.gates.setups(key).size > 0)
    return { kind: 'fair' };

  const { root, tester } = await workshops.enter(scope, key, 'copy', step.signal);
  bringTo('before', root, historiesOf(store.edits.of(key)));
  const trial = await tester.test(command, step.signal).finally(() => workshops.leave(key));
  const isKnown = knownBy(settings.knownFailures);
  if (isGreen(standing, isKnown) ? isGreen(trial, isKnown) : passesOf(trial.results) >= passesOf(standing.results)) {
    workshops.fairFor.add(command);
    return { kind: 'fair' };
  }
  const message = `\`${oneLine(secrets.mask(command), 60)}\` fails in a copy of the project even with no change, so the agent's work is tested in your checkout.`;
  step.record(() => store.journal.log({ type: 'warning', message }));
  return { kind: 'unfit' };
};
