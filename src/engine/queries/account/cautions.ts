// What a person should read closely, although it does not stop the run.
import { caveatsIn } from '../../../core/conversation/report.ts';
import { clip, oneLine } from '../../../core/text/printable.ts';
import { list } from '../../../core/text/wording.ts';
import type { LoggedEvent } from '../../../persistence/run/events.ts';
import type { Store } from '../../../persistence/run/store.ts';
import type { Entry, Moment } from './entries.ts';
import { CAUTIONS, capitalised, grouped, namesOf } from './words.ts';

const MAX_OF_A_KIND = 200;
const TEXT_CHARS = 3000;

/** `tasks` has the numbers of those that it is about, if any. */
export type Caution = { kind: keyof typeof CAUTIONS; tasks: number[]; text: string };

/** Such as "Unproven, tasks 1, 3". */
export const labelOf = ({ kind, tasks }: Caution): string =>
  CAUTIONS[kind] + (tasks.length > 0 ? `, ${namesOf(tasks).toLowerCase()}` : '');

type Said = [kind: Caution['kind'], text: string | false | undefined];

function saidOfTask({ status, evidence, last, note }: Entry): Said[] {
  if (status !== 'completed' && status !== 'provisional') return [];
  if (!last) return [];
  if (last.purpose === 'accept') return [['unproven', `${capitalised(note ?? 'accepted by a person')}, and no gate.`]];
  const tests = Array.from(last.suspectDiff.matchAll(/^--- a\/(.*)\n\+\+\+ /gm), ([, path = '']) => path);
  const remarks = last.summary.match(/(?<=; )(needed no change|it did not touch )[^;]*/g) ?? [];
  return [
    ['unproven', evidence === 'unproven' && 'No test fails without the change.'],
    [
      'changedTests',
      last.suspicion ? `${capitalised(last.suspicion)}.` : last.suspectDiff && `Edited ${list(tests) || 'the tests'}.`,
    ],
    ['findings', last.verdict === 'findings' ? last.review : last.verdict === 'no verdict' && 'It gave no verdict.'],
    ...caveatsIn(last.report).map((caveat): Said => ['caveat', caveat]),
    ...remarks.map((remark): Said => ['warning', `${capitalised(remark.replace(/, and later .*/, ''))}.`]),
  ];
}

export function warningIn(event: LoggedEvent): string | undefined {
  if (event.type === 'tests.flaky')
    return `${list(event.tests) || `\`${oneLine(event.command)}\``} is flaky: it failed, and then passed on the same files.`;
  if (event.type === 'agent.asked' && event.denial !== null)
    return `The agent may not ${event.tool} ${event.subject}, as ${event.denial}`;
  return event.type === 'warning' ? event.message : undefined;
}

function saidOfRun(store: Store, isOver: boolean, past: Moment | undefined): Said[] {
  const { passesOnlyWith } = store.run.get();
  const reviews = store.attempts.closingReviews().filter(({ endedAtMs }) => !past || (endedAtMs ?? 0) <= past.atMs);
  const onlyWith = `The suite passes only with your uncommitted changes to ${list(passesOnlyWith)}. Until you commit them, it fails in a fresh clone.`;
  return [
    ...reviews.map(({ reviewName, verdict, review }): Said => {
      const name = `The closing review (${reviewName}) has ${verdict}`;
      return ['findings', verdict === 'findings' ? `${name}:\n${review}` : verdict === 'no verdict' && `${name}.`];
    }),
    ['warning', !past && passesOnlyWith.length > 0 && onlyWith],
    ...store.notable.until(past?.seq ?? store.journal.latest().seq).map((event): Said => ['warning', warningIn(event)]),
    ...(isOver && !past ? store.notes.of(null) : []).map((note): Said => ['unusedNote', note]),
  ];
}

/** What is said of several tasks, or several times, is said once. A note counts as unused once the run `isOver`. */
export function cautionsOf(store: Store, entries: readonly Entry[], isOver: boolean, past?: Moment): Caution[] {
  const about =
    (...tasks: number[]) =>
    ([kind, text]: Said): Caution[] =>
      text ? [{ kind, tasks, text: clip(text.trim(), TEXT_CHARS) }] : [];
  const all = [
    ...saidOfRun(store, isOver, past).flatMap(about()),
    ...entries.flatMap((entry) => saidOfTask(entry).flatMap(about(entry.number))),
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
