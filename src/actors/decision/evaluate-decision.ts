import type { decisionEffects } from '../../../machines/decision.ts';
import type { Decision } from '../../../machines/shared/vocabulary.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Actor, CommandScope } from '../shared/scope.ts';
import { acceptedBy, editsFor } from './changes.ts';

/** Why a decision makes no sense for a task as it stands, if it does not. */
export function objectionTo(store: Store, { task, kind, withChanges, by }: Decision): string | undefined {
  const { status, number } = store.tasks.get(task);
  // An edit to a file or to the branch states how things are, and is obeyed as it stands.
  if (by === 'file' || by === 'git') return undefined;
  if (withChanges && status !== 'failed' && !(status === 'waiting' && acceptedBy(store, task)))
    return `only a task whose attempts have failed has changes to accept, and this one is ${status}.`;
  if ((status !== 'completed' && status !== 'provisional') || kind === 'rewind' || kind === 'accept') return undefined;
  return `it is ${status}. To take its work back and have it done again, use "agentic-flow rewind ${number}".`;
}

export const evaluateDecision: Actor<typeof decisionEffects.evaluateDecision, CommandScope> = async (
  scope,
  decision,
  step,
) => {
  const { store } = scope;
  const objection = objectionTo(store, decision);
  if (objection) return { kind: 'refused', detail: objection };
  if (decision.kind !== 'rewind' && !decision.withChanges) return { kind: 'statusOnly' };
  const result = await editsFor(scope, decision);
  if ('clash' in result) return { kind: 'refused', detail: result.clash };
  if (result.edits.length === 0)
    return decision.withChanges
      ? { kind: 'refused', detail: 'its last attempt changed nothing.' }
      : { kind: 'statusOnly' };

  const key = store.attempts.nextKey(decision.task);
  const accepted = decision.withChanges && acceptedBy(store, decision.task);
  step.record(() => {
    if (accepted) store.regenerations.handOver(accepted, key);
    store.attempts.add(key, decision.kind === 'rewind' ? 'rewind' : 'accept');
    store.attempts.note(key, { testedHead: result.edits[0]?.head ?? null });
    for (const edit of result.edits) store.edits.add(key, edit);
  });
  return { kind: 'changesFiles', attempt: key.attempt };
};
