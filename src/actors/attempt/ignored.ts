import type { AttemptKey } from '../../../machines/shared/vocabulary.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { list } from '../../core/text/wording.ts';
import { ignoredAmong } from '../../workspace/git/status.ts';
import type { CommandScope } from '../shared/scope.ts';

/**
 * Takes the new files that git ignores out of an attempt's change, so that no test passes by what the commit lacks. One
 * that the task lists is wanted all the same, unless nothing else has changed. This is stored at once, and does nothing the second time.
 */
export async function dropIgnoredFiles(scope: CommandScope, key: AttemptKey, signal: AbortSignal): Promise<void> {
  const { store, settings, workspaces } = scope;
  const { files: listed } = store.tasks.get(key.task).spec;
  const changes = changeSetOf(store.edits.of(key));
  const added = changes.filter(({ before }) => !before);
  const git = added.length > 0 && settings.commit ? (await workspaces.enter(scope, key, signal)).git : undefined;
  const all = git
    ? await ignoredAmong(
        git,
        added.map(({ path }) => path),
        signal,
      )
    : [];
  const ignored = all.length === changes.length ? all : all.filter((path) => !listed.includes(path));
  if (ignored.length === 0) return;
  store.journal.commit(() => {
    for (const edit of added.filter(({ path }) => ignored.includes(path)))
      store.edits.add(key, { ...edit, after: null });
    store.journal.log({
      type: 'warning',
      message: `Git ignores ${list(ignored)}, so that is neither tested nor kept.`,
    });
  });
}
