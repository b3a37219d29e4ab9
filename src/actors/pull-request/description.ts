// The pull request itself: it is found, opened once, and kept in step with the run's report.
import { sectionMarker, withReport } from '../../core/pull-request/comments.ts';
import { inlineText } from '../../core/text/markdown.ts';
import { list } from '../../core/text/wording.ts';
import type { PullRequest } from '../../forge/forge.ts';
import { progressOf } from '../../persistence/run/progress.ts';
import type { PullRequestRecord } from '../../persistence/run/tables/pull-request.ts';
import { branchesOf, isTaken } from './branch.ts';
import { openedIn, type PullRequestActor, type PullRequestScope, tell } from './scope.ts';
import { hasWork } from './tasks.ts';

const NEW = {
  opened: null,
  pushed: '',
  tips: { branch: '', base: '' },
  isDiverged: false,
  described: null,
  failingOnBase: [],
};

const factsOf = ({ number, url, state, author, base }: PullRequest): Pick<PullRequestRecord, 'opened' | 'base'> => ({
  opened: { number, url, state, author },
  base,
});

/** An earlier run may have had a branch of the same name, so one that is over counts only by its marker. */
export const findPullRequest: PullRequestActor<'findPullRequest'> = async (scope, _, step) => {
  const { store, forge, kind } = scope;
  const known = store.pullRequest.find();
  const record = known?.branch ? known : { ...NEW, ...(await branchesOf(scope)) };
  const isMarked = ({ body }: PullRequest): boolean => body.includes(sectionMarker(store.run.get().id));
  const pull = record.opened
    ? await forge.pullRequest(record.opened.number)
    : (await forge.pullRequestsFrom(record.branch)).find((one) => one.state === 'open' || isMarked(one));
  if (!record.opened && !(pull && isMarked(pull)) && (await isTaken(scope, record.branch)))
    return {
      kind: 'blocked',
      message: `Origin has a branch ${record.branch} already, with other work. Delete or rename that.`,
    };
  step.record(() => {
    store.pullRequest.note({ ...record, ...(pull && factsOf(pull)), forge: kind, problem: null });
    if (pull && pull.state !== 'open')
      tell(scope, 'noted', `Pull request #${pull.number} is ${pull.state}, so nothing is pushed.`);
  });
  return { kind: pull?.state ?? 'none', hasWork: hasWork(store) };
};

function descriptionOf({ store, report, secrets }: PullRequestScope): NonNullable<PullRequestRecord['described']> {
  const [{ title, body }, { failingOnBase }, { goal }] = [report(), store.pullRequest.get(), store.run.get()];
  const names = failingOnBase.map((name) => inlineText(name, 60));
  const parts = [
    goal?.issue && `Closes #${goal.issue}.`,
    names.length > 0 && `These checks fail on the base branch too, and are left alone: ${list(names)}.`,
    body,
  ];
  return {
    title: secrets.mask(title),
    report: secrets.mask(parts.filter(Boolean).join('\n\n')),
    isDraft: progressOf(store.journal).rest !== 'completed',
  };
}

export const openPullRequest: PullRequestActor<'openPullRequest'> = async (scope, _, step) => {
  const { store, forge } = scope;
  const { opened, branch, base } = store.pullRequest.get();
  if (opened) return { kind: 'done' };
  const described = descriptionOf(scope);
  const { title, report, isDraft } = described;
  store.journal.commit(() => store.pullRequest.note({ described }));
  const pull = await forge.open(branch, base, { title, isDraft, body: withReport('', store.run.get().id, report) });
  step.record(() => {
    store.pullRequest.note(factsOf(pull));
    tell(scope, 'opened', `Opened ${isDraft ? 'the draft ' : ''}${pull.url}`);
  });
  return { kind: 'done' };
};

/** A title or a readiness that a person has set stays, the latter until the run's own changes. */
export const describe: PullRequestActor<'describe'> = async (scope, _, step) => {
  const { store, forge } = scope;
  const [last, described] = [store.pullRequest.get().described, descriptionOf(scope)];
  if (JSON.stringify(last) === JSON.stringify(described)) return { kind: 'done' };
  const pull = await forge.pullRequest(openedIn(store).number);
  const wanted = {
    title: pull.title === last?.title ? described.title : pull.title,
    body: withReport(pull.body, store.run.get().id, described.report),
    isDraft: described.isDraft === (last?.isDraft ?? false) ? pull.isDraft : described.isDraft,
  };
  const isDue = wanted.title !== pull.title || wanted.body !== pull.body || wanted.isDraft !== pull.isDraft;
  if (isDue && pull.state === 'open') await forge.update(pull, wanted);
  step.record(() => store.pullRequest.note({ described }));
  return { kind: 'done' };
};
