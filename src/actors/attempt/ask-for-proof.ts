import type { attemptEffects } from '../../../machines/attempt-setup.ts';
import { passesOf } from '../../core/results/results.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import type { Actor, RunScope } from '../shared/scope.ts';

/** With fewer replies left, the question could cost an attempt that has passed. */
const NEEDED_TURNS = 6;

export const askForProof: Actor<typeof attemptEffects.askForProof, RunScope> = ({ store, settings }, key, step) => {
  const conversations = store.messages.allOf(key).filter(({ by }) => by === 'author');
  const turn = conversations.flatMap(({ messages }) => messages).filter(({ role }) => role === 'reply').length;
  const hasTests = store.gates
    .checks(key)
    .some(({ role, result }) => role === 'suite' && passesOf(result?.results ?? null) > 0);
  const { spec } = store.tasks.get(key.task);
  const conversation = conversations.at(-1)?.number;
  if (!conversation || !hasTests || spec.expectsFailure || turn + NEEDED_TURNS > settings.maxTurns)
    return { kind: 'notAsked' };
  step.record(() => store.messages.add({ ...key, conversation }, { role: 'note', text: renderPrompt('unproven') }));
  return { kind: 'asked', continuation: { conversation, turn } };
};
