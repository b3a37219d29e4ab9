import type { attemptEffects } from '../../../machines/attempt-setup.ts';
import { passesOf } from '../../core/results/results.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import { mayEndRed } from '../gate/rules.ts';
import type { Actor, RunScope } from '../shared/scope.ts';

/** With fewer replies left, the question could cost an attempt that has passed. */
const NEEDED_TURNS = 6;

export const askForProof: Actor<typeof attemptEffects.askForProof, RunScope> = ({ store, settings }, key, step) => {
  const turn = store.messages.repliesBy(key, 'author');
  const hasTests = store.gates
    .checks(key)
    .some(({ role, result }) => role === 'suite' && passesOf(result?.results ?? null) > 0);
  const conversation = store.messages.nextNumber(key, 'author') - 1;
  if (!conversation || !hasTests || mayEndRed(store, key) || turn + NEEDED_TURNS > settings.maxTurns)
    return { kind: 'notAsked' };
  step.record(() => store.messages.add({ ...key, conversation }, { role: 'note', text: renderPrompt('unproven') }));
  return { kind: 'asked', continuation: { conversation, turn } };
};
