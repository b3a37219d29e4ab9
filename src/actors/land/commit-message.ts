import { createHash } from 'node:crypto';
import type { AttemptKey } from '../../../machines/shared/keys.ts';
import { commitMessageIn } from '../../core/conversation/report.ts';
import { isGreen } from '../../core/gate/check-result.ts';
import { wordingOf } from '../../core/plan/compare.ts';
import type { PlanTask } from '../../core/plan/plan.ts';
import { asConventional, SUBJECT_CHARS, type Wording, wordingIn, wrapped } from '../../core/rules/commit-style.ts';
import { oneLine } from '../../core/text/printable.ts';
import { count, describeEvidence, describeRuling } from '../../core/text/wording.ts';
import type { Purpose } from '../../persistence/run/tables/attempts.ts';
import { NOT_GREEN, REWIND_TRAILER, STEP_TRAILER, SUSPECT, stepOf, TASK_TRAILER } from '../../workspace/git/commit.ts';
import type { Git } from '../../workspace/git/git.ts';
import { knownIn } from '../shared/baseline.ts';
import type { RunScope } from '../shared/scope.ts';

/** Recognises a task by its text, for when the store that knew it by its row is lost. */
export const fingerprintOf = (task: PlanTask): string =>
  createHash('sha256').update(wordingOf(task)).digest('hex').slice(0, 12);

/** A rewind names the tasks that it takes back, so that their earlier commits no longer count as their being done. */
export function trailersOf(scope: RunScope, key: AttemptKey): string {
  const { tasks, attempts } = scope.store;
  const { purpose, isAlone } = attempts.get(key);
  const isRewind = purpose === 'rewind';
  const keys = isRewind ? new Set(attempts.keptFrom(key.task, isAlone === 1).map(({ task }) => task)) : [key.task];
  const fingerprints = [...keys].map((task) => fingerprintOf(tasks.get(task).spec));
  return `${isRewind ? REWIND_TRAILER : TASK_TRAILER}: ${fingerprints.join(' ')}\n${STEP_TRAILER}: ${stepOf(scope, key)}\n`;
}

/** Subjects and bodies, the best first. The later ones are for a hook that refuses the earlier. */
function wordingsOf({ store, settings }: RunScope, key: AttemptKey): Wording[] {
  const { title: own, id } = store.tasks.get(key.task);
  const { purpose, report, rewording, isAlone } = store.attempts.get(key);
  const title = purpose === 'rewind' ? `${isAlone ? 'Revert' : 'Rewind to before'} task ${id}: ${own}` : own;
  const { subject, body } = wordingIn(commitMessageIn(report)) ?? { subject: title, body: '' };
  const given = settings.commitSubject?.replace(/\{(title|id)\}/g, (_, name) => (name === 'id' ? id : title));
  const reworded = given === undefined && wordingIn(commitMessageIn(rewording) ?? rewording);
  return [
    ...(reworded ? [reworded] : []),
    { subject: given ?? subject, body },
    { subject: given ?? asConventional(subject), body: '' },
  ];
}

/** The messages to try, in order. The first is used unless a hook refuses it. */
export function commitMessages(scope: RunScope, key: AttemptKey): string[] {
  const { store, run, settings, secrets } = scope;
  const { id } = store.tasks.get(key.task);
  const attempt = store.attempts.get(key);
  const { purpose, evidence } = attempt;
  const suspicion = attempt.suspicion || (settings.requireProof && evidence === 'unproven' ? 'it is unproven' : '');
  const facts: Partial<Record<Purpose, string[]>> = {
    task: [
      ...store.gates.checks(key).flatMap(({ command, role, result }) => {
        const verdict = result && isGreen(result, knownIn(scope, key)) ? 'Passed' : NOT_GREEN;
        const known = verdict === 'Passed' ? (result?.results?.failed.length ?? 0) : 0;
        const but = known > 0 ? `, but for ${count(known, 'known failure')}` : '';
        return role === 'withOriginalTests' ? [] : [`${verdict}: ${oneLine(secrets.mask(command), 80)}${but}`];
      }),
      ...store.rulings.of(key).flatMap((ruling) => (ruling.kind === 'granted' ? wrapped(describeRuling(ruling)) : [])),
      ...(evidence ? [wrapped(`Evidence: ${describeEvidence(attempt)}`)] : []),
      ...(suspicion ? [wrapped(`${SUSPECT}: ${oneLine(suspicion)}`)] : []),
    ],
    accept: ['Accepted by a person. It had not passed its tests or its review.'],
    rewind: [attempt.isAlone ? 'It is taken back, and later tasks stay.' : 'It and all later tasks are taken back.'],
  };
  const { issue } = store.tasks.get(key.task).spec;
  const origin = oneLine(`Task ${id} of ${run.source.split('/').at(-1)}.`) + (issue ? `\nFor issue #${issue}.` : '');
  const ending = [[origin, ...(facts[purpose] ?? [])].join('\n'), trailersOf(scope, key)];
  const messages = wordingsOf(scope, key).map(({ subject, body }) =>
    [oneLine(subject, SUBJECT_CHARS), body, ...ending].filter(Boolean).join('\n\n'),
  );
  return [...new Set(messages)];
}

export function gitOf({ git }: RunScope): Git {
  if (!git) throw new Error('A commit is under way, but the project is no longer in a git repository');
  return git;
}
