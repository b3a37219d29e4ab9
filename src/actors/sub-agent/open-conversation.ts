import type { subAgentEffects } from '../../../machines/sub-agent-setup.ts';
import type { AttemptKey } from '../../../machines/vocabulary.ts';
import type { Opening } from '../../conversation/conversation.ts';
import { renderPrompt, toolDefinitions } from '../../prompts/render.ts';
import { type Actor, inAttempt, type Scope } from '../scope.ts';
import { withItsModel } from './at-work.ts';
import { authorsBrief, reviewersBrief } from './brief.ts';
import { roomFor, talkIn } from './talk.ts';
import { READING_TOOLS } from './use-tool.ts';

/** The notes that a person has left become this task's. That is stored at once, so that no other job takes them too. */
function claimNotes({ store }: Scope, key: AttemptKey): void {
  if (store.notes.of(null).length === 0) return;
  store.journal.commit(() => {
    store.journal.log({ type: 'notes.shown', ...inAttempt(store, key), notes: store.notes.of(null) });
    store.notes.giveTo(key.task);
  });
}

export const openConversation: Actor<typeof subAgentEffects.openConversation> = async (site, key, step) => {
  const scope = withItsModel(site, key);
  const { store, model, secrets } = scope;
  const isAuthor = key.role === 'author';
  const { roomChars, refusedChars } = await roomFor(talkIn(scope, key), key);
  if (isAuthor) claimNotes(scope, key);
  const { message, context } = isAuthor
    ? await authorsBrief(scope, key, roomChars, step.signal)
    : { message: reviewersBrief(scope, key, roomChars), context: '' };
  const text = secrets.mask(message).toWellFormed();
  if (text.length >= refusedChars) return { kind: 'tooLong' };
  const opening: Opening = {
    role: 'opening',
    model: model.name,
    system: renderPrompt(isAuthor ? 'system' : 'review-system'),
    tools: toolDefinitions().filter(({ name }) => isAuthor || READING_TOOLS.has(name)),
    text,
  };
  step.record(() => {
    store.messages.add(key, opening);
    if (isAuthor) store.attempts.note(key, { model: model.name, context });
  });
  return { kind: 'opened' };
};
