// Format 3 has the judge, the levels of the sandbox and the pull request. An attempt's files lie in the checkout only while a command runs.

import type { Database } from '../../database.ts';
import { HEARTBEATS_TABLES } from '../tables/clock.ts';
import { LOANS_TABLES, Loans, ON_LOAN } from '../tables/edits.ts';
import { HINTS_TABLES } from '../tables/notes.ts';
import { PULL_REQUEST_TABLES } from '../tables/pull-request.ts';
import { RULINGS_TABLES } from '../tables/rulings.ts';

type Machine = {
  value?: unknown;
  context?: Record<string, unknown>;
  children?: Record<string, { src: string; snapshot: Machine }>;
};

/** For `JSON.parse`: two kinds of failure have become cases of others. */
function withNewFailures(key: string, value: { kind?: string; detail?: string } | null): unknown {
  if (key !== 'failure') return value;
  if (value?.kind === 'filesMissing') return { kind: 'notDone', detail: `it did not create ${value.detail}` };
  return value?.kind === 'claimUnsupported' ? { kind: 'nothingToChange', detail: '' } : value;
}

/** The suite was about to run in the checkout. Its one effect is replaced by the first. */
function retakeBaseline(suite: Machine): void {
  const [effect] = Object.values(suite.children ?? {});
  Object.assign(suite.context ?? {}, { suspicion: '' });
  suite.value = 'takingBaseline';
  if (effect) suite.children = { takeBaseline: { ...effect, src: 'takeBaseline' } };
}

function addFields({ context: parent, children = {} }: Machine): void {
  const followUps = [parent?.followUps ?? [], Reflect.get(children.addFollowUp?.snapshot ?? {}, 'input') ?? []].flat();
  for (const followUp of followUps) Object.assign(followUp, followUpFrom2(followUp.text));
  for (const { src, snapshot } of Object.values(children)) {
    const lacksChange = !parent?.hasChanges && !parent?.mayPassUnchanged;
    if (src === 'gate')
      Object.assign(snapshot.context ?? {}, { lacksChange, exception: null, mayBeBehaviourChange: false });
    if (src === 'decision') Object.assign(snapshot.context ?? {}, { rebases: 0 });
    if (src === 'agent') Object.assign(snapshot.context ?? {}, { role: 'author' });
    if (src === 'runAgent') Object.assign(Reflect.get(snapshot, 'input') ?? {}, { role: 'author' });
    if (src === 'suite' && ['comparing', 'distrusting'].includes(String(snapshot.value))) retakeBaseline(snapshot);
    addFields(snapshot);
  }
}

/** The tasks whose attempt has reached the checkout for good, although it has not yet been closed. */
function landedIn({ value, context, children = {} }: Machine): number[] {
  const { task, decision } = (context ?? {}) as { task?: number; decision?: { task: number } };
  const hasLanded = value === 'completing' || value === 'settingUpCheckout' || (value === 'recording' && decision);
  const own = hasLanded ? (decision?.task ?? task ?? []) : [];
  return [own, ...Object.values(children).map(({ snapshot }) => landedIn(snapshot))].flat();
}

/** What an attempt in place has left in the checkout becomes a loan, which the next process ends. */
function lendWhatLies(db: Database, landed: readonly number[]): void {
  db.exec(LOANS_TABLES);
  const lent = db.change(
    `INSERT OR IGNORE INTO edits SELECT NULL, ?, ?, path, head, folder, 0, beforeMode, afterMode, beforeBlob, afterBlob, versions
    FROM edits JOIN attempts USING (task, attempt) WHERE isInPlace AND outcome IS NULL AND rolledBackAtMs IS NULL
    AND NOT isSuperseded AND task NOT IN (SELECT value FROM json_each(?))`,
    ON_LOAN.task,
    ON_LOAN.attempt,
    JSON.stringify(landed),
  );
  if (lent > 0) new Loans(db).open({ stamps: {}, claims: null });
  db.exec('ALTER TABLE attempts DROP COLUMN isInPlace; ALTER TABLE attempts DROP COLUMN rolledBackAtMs');
}

/** Format 2 knew a closing review's follow-up by its first words. */
export const followUpFrom2 = (text: string): { text: string; isUnapproved: boolean } => ({
  text,
  isUnapproved: text.startsWith('Review finding: '),
});

function markFindings(db: Database): void {
  const texts = db.all<{ value: string }>(`SELECT value FROM run, json_each(run.json, '$.followUps')`);
  const followUps = JSON.stringify(texts.map(({ value }) => followUpFrom2(value)));
  db.run(`UPDATE run SET json = json_set(json, '$.followUps', json(?))`, followUps);
  db.exec(`UPDATE tasks SET spec = json_set(spec, '$.isUnapproved', json('true'))
      WHERE spec ->> 'isFollowUp' AND title GLOB 'Review finding: *';
    UPDATE inbox SET json = json_set(json, '$.followUp.isUnapproved', json('false')) WHERE json ->> 'type' = 'FOLLOW_UP'`);
}

/** Format 2 kept these facts only in the sentences that told of them. */
function takeSentencesApart(db: Database): void {
  db.exec(`ALTER TABLE attempts RENAME COLUMN question TO cause;
    ALTER TABLE attempts ADD COLUMN remarks TEXT NOT NULL DEFAULT '';
    ALTER TABLE attempts ADD COLUMN suspectPaths TEXT NOT NULL DEFAULT ''`);
  type Row = Record<'summary' | 'cause' | 'suspectDiff', string> & { rowid: number };
  for (const row of db.all<Row>('SELECT rowid, summary, cause, suspectDiff FROM attempts')) {
    const [, summary = '', later] =
      /^(.*?)(?:, and later (rewound|dropped from the branch))?$/s.exec(row.summary) ?? [];
    const cause = row.cause || (later ?? /^(?:Failed|Abandoned) – (.*)/s.exec(summary)?.[1] ?? '');
    const remarks = summary.match(/(?<=; )(needed no change: |it did not (touch|create) )[^;]*/g) ?? [];
    const paths = Array.from(row.suspectDiff.matchAll(/^--- a\/(.*)\n\+\+\+ /gm), ([, path]) => path);
    const sql = 'UPDATE attempts SET summary = ?, cause = ?, remarks = ?, suspectPaths = ? WHERE rowid = ?';
    db.run(sql, summary, cause, remarks.join('\n'), paths.join('\n'), row.rowid);
  }
}

export function runFrom2(db: Database): void {
  // Who left a note was not stored, so no earlier one counts as a person's words.
  db.exec(`${RULINGS_TABLES} ${HINTS_TABLES} ${HEARTBEATS_TABLES} ${PULL_REQUEST_TABLES}
    INSERT INTO hints (task, text, question) SELECT key, hint, '' FROM tasks WHERE hint NOT NULL AND NOT isHintAnAgents;
    ALTER TABLE tasks DROP COLUMN isHintAnAgents;
    ALTER TABLE litter RENAME TO artifacts;
    UPDATE baselines SET json = json_remove(json_set(json, '$.pending', json -> 'owed'), '$.owed');
    ALTER TABLE notes ADD COLUMN isPersons INTEGER NOT NULL DEFAULT 0;
    UPDATE run SET json = json_remove(json_set(json, '$.sandbox', iif(json ->> 'isSandboxed', 'full', 'off'),
      '$.trustedCommands', iif(json ->> '$.trust.isTrusted' AND NOT json ->> '$.trust.isMounted', json -> '$.trust.commands', NULL)),
      '$.isSandboxed', '$.trust');
    UPDATE attempts SET failure = 'notDone' WHERE failure = 'filesMissing';
    UPDATE attempts SET failure = 'nothingToChange' WHERE failure = 'claimUnsupported';`);
  markFindings(db);
  takeSentencesApart(db);
  db.exec(`ALTER TABLE attempts ADD COLUMN accepts INTEGER;
    ALTER TABLE attempts ADD COLUMN isAlone INTEGER NOT NULL DEFAULT 0;
    UPDATE attempts AS own SET accepts = (SELECT max(attempt) FROM attempts
      WHERE task = own.task AND attempt < own.attempt AND outcome = 'failed') WHERE purpose = 'accept'`);
  // A snapshot that is not even JSON is left for whoever opens the store to find.
  const row = db.get<{ json: string }>('SELECT json FROM snapshot WHERE json_valid(json)');
  const snapshot: Machine = JSON.parse(row?.json ?? '{}', withNewFailures);
  lendWhatLies(db, landedIn(snapshot));
  if (!row) return;
  addFields(snapshot);
  Object.assign(snapshot.context ?? {}, { restBefore: null });
  db.run('UPDATE snapshot SET json = ?', JSON.stringify(snapshot));
}

/** The sub-agent may now have one more role, which no draft uses. */
export function draftFrom2(): void {}
