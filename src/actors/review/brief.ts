import type { AttemptKey } from '../../../machines/shared/vocabulary.ts';
import { isLockFile } from '../../core/gate/setups.ts';
import { combined } from '../../core/patch/change-set.ts';
import { renderDiff } from '../../core/patch/render.ts';
import { plainText } from '../../core/text/encoding.ts';
import { headOf } from '../../core/text/page.ts';
import { oneLine } from '../../core/text/printable.ts';
import { list } from '../../core/text/wording.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import { documentsBeside } from '../../workspace/files/documents.ts';
import { readText } from '../../workspace/files/files.ts';
import type { CommandScope } from '../shared/scope.ts';
import { BUILT_IN_REVIEW, landedIn } from './reviews.ts';

/** The first message to the reviewer of a whole run. What does not fit, it can read for itself. */
export function closingBrief(
  { root, store, layout, run, settings, access }: CommandScope,
  key: AttemptKey,
  roomChars: number,
): string {
  const share = (part: number): number => Math.floor(roomChars * part);
  const { reviewName } = store.attempts.get(key);
  const changes = combined(landedIn(store).flatMap((attempt) => store.edits.of(attempt)));
  const documents = documentsBeside(root, run.source).filter((path) => !('denied' in access.toRead(path)));
  const tasks = store.tasks
    .summaries()
    .map(
      ({ number, title, status, evidence }) =>
        `${number}. ${oneLine(title, 80)}: ${status}${evidence ? `, evidence ${evidence}` : ''}`,
    );
  return renderPrompt('closing-review', {
    question: reviewName === BUILT_IN_REVIEW ? '' : headOf(readText(layout.reviews, reviewName) ?? '', share(0.15)),
    plan: headOf(plainText(store.run.planBytes()) ?? '', share(0.2)),
    documents: documents.map((path) => ({
      path,
      text: headOf(readText(root, path) ?? '', share(0.2 / documents.length)),
    })),
    tasks: headOf(tasks.join('\n'), share(0.05)),
    paths: list(
      changes.map(({ path }) => path),
      200,
    ),
    diff: headOf(renderDiff(changes.filter(({ path }) => !isLockFile(path))), share(0.4)),
    maxTurns: settings.maxTurns,
  });
}
