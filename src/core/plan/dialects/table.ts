// Tables whose rows are tasks: those with a status column, those whose columns are named for steps, or at a guess any.

import { parseStatus } from '../draft.ts';
import { isWorkWord, STATUS_WORDS } from '../markdown/labels.ts';
import type { Outline, Row, Table } from '../markdown/outline.ts';
import { isAside, roleOf } from '../markdown/roles.ts';
import type { Candidate, Found } from '../markdown/rules.ts';
import { filesIn } from '../mentions.ts';

const STATUS = new RegExp(`^\\W*(${STATUS_WORDS}|done|completed?|✅|✓)\\W*$`, 'i');
const TITLE = /title|name|item|feature|action|summary|what|titel|titre|título|название|タイトル|标题|名称|功能|제목/i;
const DESCRIPTION = /descri|detail|beschreibung|açıklama|opis|описание|説明|内容|描述|说明|설명|내용/i;
const DEPENDS = /depend|blocked by|requires|依赖|依存|의존|зависим/i;
const ID = /^#?(\d[\w.]*|[A-Za-z][\w.]*[-_.\d][\w.-]*)$/;
const PATH = /[/]|\.[a-z]{1,4}$/;

type Columns = { status: number; id: number; title: number };
type Usable = { table: Table; columns: Columns; isTasks: boolean };

const textsOf = ({ rows }: Table, column: number): string[] => rows.map(({ cells }) => cells[column]?.text ?? '');
const shareOf = (texts: readonly string[], holds: (text: string) => unknown): number =>
  texts.filter(holds).length / texts.length;

function usableOf(table: Table): Usable | undefined {
  const all = [...table.header.keys()];
  const named = (words: { test(text: string): boolean }, among: readonly number[]): number | undefined =>
    among.find((column) => words.test(table.header[column] ?? ''));
  const id =
    all
      .slice(0, 2)
      .find((column) => shareOf(textsOf(table, column), (text) => ID.test(text) && !PATH.test(text)) > 0.7) ?? -1;
  const isStatus = (text: string): unknown => text.length < 30 && !/^(yes|no|❌)$/i.test(text) && parseStatus(text);
  const status = named(STATUS, all) ?? all.find((column) => shareOf(textsOf(table, column), isStatus) > 0.7) ?? -1;
  const rest = all.filter((column) => column !== id && column !== status);
  const lengthOf = (column: number): number => textsOf(table, column).join('').length;
  const title =
    named({ test: isWorkWord }, rest) ??
    named(TITLE, rest) ??
    named(DESCRIPTION, rest) ??
    rest.toSorted((a, b) => lengthOf(b) - lengthOf(a))[0];
  const namesWork = table.header.slice(0, 3).some(isWorkWord);
  // A key to the statuses has them in its first column.
  const isTasks =
    status < 0 ? id >= 0 && (namesWork || roleOf(table.rows[0]) === 'work') : status > 0 || id >= 0 || namesWork;
  return title === undefined ? undefined : { table, columns: { status, id, title }, isTasks };
}

function taskOf(table: Table, row: Row, { status, id, title }: Columns, words: { done: string; open: string }): Found {
  const { cells, line } = row;
  const [cell, text] = [cells[status], cells[title]?.text ?? ''];
  const state = parseStatus(cell?.text ?? '') ?? (status < 0 && text.includes('✅') ? 'done' : undefined);
  const facts = table.header.flatMap((name, column) =>
    [id, title, status].includes(column) || !cells[column]?.text ? [] : `${name}: ${cells[column].source}`,
  );
  const isBox = /^\[.?\]$/.test(cell?.source ?? '');
  return {
    node: row,
    id: cells[id]?.text.replace(/^#/, '') || undefined,
    title: text,
    isOptional: false,
    mark: cell && {
      line: line + 1,
      column: cell.column,
      length: cell.source.length,
      ...(isBox ? { done: '[x]', open: '[ ]' } : words),
    },
    facts: {
      body: facts.join('\n'),
      done: state === 'done',
      isDropped: state === 'dropped' || /^~~.*~~$/.test(cells[title]?.source ?? ''),
      files: filesIn(cells.map(({ source }) => source).join(' ')),
      needs:
        cells[table.header.findIndex((name) => DEPENDS.test(name))]?.text
          .split(/[\s,;]+/)
          .map((name) => name.replace(/^#/, '')) ?? null,
    },
  };
}

/** A tick is written in the table's own words, if it has any. */
function wordsIn(table: Table, { status }: Columns): { done: string; open: string } {
  const used = table.rows.flatMap(({ cells }) => cells[status]?.source ?? []).filter((text) => !/\d/.test(text));
  const find = (state: string): string | undefined =>
    used.filter((text) => parseStatus(text) === state).sort((a, b) => a.length - b.length)[0];
  return { done: find('done') ?? '✅', open: find('open') ?? '' };
}

function rowsOf(usable: readonly Usable[]): Found[] {
  const ids = new Set<string>();
  const found = usable.flatMap(({ table, columns }) => {
    const words = wordsIn(table, columns);
    const rows = table.rows.map((row) => taskOf(table, row, columns, words)).filter(({ title }) => title !== '');
    // A later table may only arrange the same tasks in another way.
    const isRepeat = ({ id, title }: Found): boolean =>
      (id === undefined ? title.split(/[\s,()]+/) : [id]).some((word) => /\D/.test(word) && ids.has(word));
    if (rows.filter(isRepeat).length * 2 > rows.length) return [];
    for (const { id } of rows) if (id) ids.add(id);
    return rows;
  });
  const isOnce = new Set(found.map(({ id }) => id)).size === found.length;
  for (const { facts, id } of found) {
    const needs = facts?.needs?.filter((name) => isOnce && ids.has(name) && name !== id);
    if (facts) facts.needs = needs?.length ? needs : null;
  }
  return found;
}

/** Tables of one kind name their titles' column alike: "Task", and not "Requirement" or "Test". */
const kindOf = ({ table, columns }: Usable): string | undefined => table.header[columns.title];

/** The tables that `holds`, and the others of their kinds. All of them, if it holds for none. */
function alike(usable: readonly Usable[], holds: (one: Usable) => boolean): readonly Usable[] {
  const kinds = new Set(usable.filter(holds).map(kindOf));
  return kinds.size > 0 ? usable.filter((one) => kinds.has(kindOf(one))) : usable;
}

export function findTableRows({ tables }: Outline): Candidate[] {
  const every = tables.flatMap((table) => (table.rows[0] && !isAside(table.rows[0]) && usableOf(table)) || []);
  const usable = every.filter(({ isTasks }) => isTasks);
  const others = alike(
    every.filter(({ isTasks, table }) => !isTasks && table.rows.length > 1),
    ({ columns }) => columns.id >= 0,
  );
  const hasStatus = ({ columns }: Usable): boolean => columns.status >= 0;
  const all = alike(usable, hasStatus);
  const ofWork = alike(all, ({ table }) => roleOf(table.rows[0]) === 'work');
  const weight = usable.some(hasStatus) ? 4.6 : 3;
  const readings: Candidate[] = [
    { name: 'table', what: 'table rows', dialect: 'table', weight, found: rowsOf(ofWork) },
    // This always covers more of the document, which alone must not make it the likelier.
    {
      name: 'all-tables',
      what: 'rows in tables of every kind',
      dialect: 'table',
      weight: weight - 2,
      found: rowsOf(all),
    },
    {
      name: 'other-tables',
      what: 'rows in tables with no known column',
      dialect: 'table',
      weight: -2,
      isGuess: true,
      found: rowsOf(others),
    },
  ];
  return readings.filter(({ found }) => found.length > 0);
}
