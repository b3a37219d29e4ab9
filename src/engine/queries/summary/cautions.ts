// What a person should read closely, although it does not stop the run.
import type { Reason } from '../../../../machines/shared/vocabulary.ts';
import { ACCEPTED } from '../../../actors/shared/decisions.ts';
import { caveatsIn } from '../../../core/conversation/report.ts';
import { clip, oneLine } from '../../../core/text/printable.ts';
import { describeRuling, list } from '../../../core/text/wording.ts';
import type { LoggedEvent } from '../../../persistence/run/events.ts';
import type { RunState } from '../../../persistence/run/progress.ts';
import type { Store } from '../../../persistence/run/store.ts';
import type { Entry, PointInTime } from './entries.ts';
import { CAUTIONS, capitalised, grouped, namesOf } from './words.ts';

const MAX_OF_A_KIND = 200;
const TEXT_CHARS = 3000;

/** `tasks` has the numbers of those that it is about, if any. */
export type Caution = { kind: keyof typeof CAUTIONS; tasks: number[]; text: string };

/** Such as "Unproven, tasks 1, 3". */
export const labelOf = ({ kind, tasks }: Caution): string =>
  CAUTIONS[kind] + (tasks.length > 0 ? `, ${namesOf(tasks).toLowerCase()}` : '');

type Message = [kind: Caution['kind'], text: string | false | undefined];

function messagesOfTask({ tasks }: Store, { key, status, note, evidence, last }: Entry): Message[] {
  if (status !== 'completed' && status !== 'provisional') return [];
  const isBare = !last && note === ACCEPTED && tasks.get(key).spec.kind !== 'manual';
  if (!last) return [['warning', isBare && 'A person marked it done, with none of its work and no test.']];
  const [tests = [], remarks = []] = [last.suspectPaths, last.remarks].map((lines) =>
    lines.split('\n').filter(Boolean),
  );
  return [
    ['unproven', evidence === 'unproven' && 'No test fails without the change.'],
    ...last.rulings.map((ruling): Message => ['ruling', ruling.kind === 'granted' && describeRuling(ruling)]),
    [
      'changedTests',
      last.suspicion ? `${last.suspicion}.` : last.suspectDiff && `Edited ${list(tests) || 'the tests'}.`,
    ],
    ['findings', last.verdict === 'findings' ? last.review : last.verdict === 'no verdict' && 'It gave no verdict.'],
    ['warning', last.purpose === 'accept' && `A person accepted a change that had not passed. ${last.summary}`],
    ...caveatsIn(last.report).map((caveat): Message => ['caveat', caveat]),
    ...remarks.map((remark): Message => ['warning', `${capitalised(remark)}.`]),
  ];
}

export function warningIn(event: LoggedEvent): string | undefined {
  if (event.type === 'tests.flaky')
    return `${list(event.tests) || `\`${oneLine(event.command)}\``} is flaky: it failed, and then passed on the same files.`;
  if (event.type === 'agent.asked' && event.denial !== null)
    return `The agent may not ${event.tool} ${event.subject}, as ${event.denial}`;
  return event.type === 'warning' ? event.message : undefined;
}

/** A note counts as unused once the run `isOver`, as a completed one is. */
type RunStatus = { state: RunState; reason: Reason | null; isOver?: boolean; past?: PointInTime };

function messagesOfRun(store: Store, { state, reason, past, isOver = state === 'completed' }: RunStatus): Message[] {
  const wordsOf = (event: LoggedEvent): string | undefined => {
    const words = warningIn(event);
    if (words === reason?.message) return undefined;
    return state === 'completed' && 'isOfRedSuite' in event ? `Earlier, before the suite passed: ${words}` : words;
  };
  const removed = (past ? [] : store.attempts.committedOutsidePlan()).map(
    ({ title, commitId }): Message => [
      'warning',
      `"${oneLine(title, 80)}" has left the plan, and its commit ${commitId.slice(0, 7)} stays.`,
    ],
  );
  const { passesOnlyWith } = store.run.get();
  const reviews = store.attempts.closingReviews().filter(({ endedAtMs }) => !past || (endedAtMs ?? 0) <= past.atMs);
  const onlyWith = `The suite passes only with your uncommitted changes to ${list(passesOnlyWith)}. Until you commit them, it fails in a fresh clone.`;
  return [
    ...reviews.map(({ reviewName, verdict, review }): Message => {
      const name = `The closing review (${reviewName}) has ${verdict}`;
      return ['findings', verdict === 'findings' ? `${name}:\n${review}` : verdict === 'no verdict' && `${name}.`];
    }),
    ['warning', !past && passesOnlyWith.length > 0 && onlyWith],
    ...store.notable
      .until(past?.seq ?? store.journal.latest().seq)
      .map((event): Message => ['warning', wordsOf(event)]),
    ...removed,
    ...(isOver && !past ? store.notes.of(null) : []).map((note): Message => ['unusedNote', note]),
  ];
}

/** What is said of several tasks, or several times, is said once. */
export function cautionsOf(store: Store, entries: readonly Entry[], runStatus: RunStatus): Caution[] {
  const about =
    (...tasks: number[]) =>
    ([kind, text]: Message): Caution[] =>
      text ? [{ kind, tasks, text: clip(text.trim(), TEXT_CHARS) }] : [];
  const all = [
    ...messagesOfRun(store, runStatus).flatMap(about()),
    ...entries.flatMap((entry) => messagesOfTask(store, entry).flatMap(about(entry.number))),
  ];
  return Object.keys(CAUTIONS).flatMap((kind) => {
    const ofKind = all.filter((caution) => caution.kind === kind);
    const groups = grouped(ofKind, ({ text }) => text).map((group) => ({
      ...group[0],
      tasks: [...new Set(group.flatMap(({ tasks }) => tasks))],
    }));
    const rest = groups.splice(MAX_OF_A_KIND);
    const more = { tasks: rest.flatMap(({ tasks }) => tasks), text: `${rest.length} more are not listed.` };
    return rest[0] ? [...groups, { ...rest[0], ...more }] : groups;
  });
}
