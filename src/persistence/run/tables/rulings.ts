import type { AttemptKey } from '../../../../machines/shared/keys.ts';
import type { Exception } from '../../../../machines/shared/vocabulary.ts';
import type { Ruling } from '../../../core/conversation/ruling.ts';
import { Table } from '../../database.ts';

export const RULINGS_TABLES = `
  CREATE TABLE rulings (
    seq INTEGER PRIMARY KEY,
    task INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    exception TEXT NOT NULL,
    subject TEXT NOT NULL,
    digest TEXT, -- of the question, or NULL once a person has asked for fresh attempts
    reply TEXT NOT NULL DEFAULT '',
    kind TEXT, -- NULL until the judge has ruled
    detail TEXT NOT NULL DEFAULT ''
  ) STRICT;
  CREATE INDEX rulings_by_attempt ON rulings (task, attempt);`;

/** `subject` is what the gate has found, in one line. */
type Question = { exception: Exception; subject: string };
export type StoredRuling = Question & Ruling;

const COLUMNS = 'exception, subject, kind, detail';

/** What the judge has been asked, and has ruled. An attempt has at most one question open. */
export class Rulings extends Table {
  open({ task, attempt }: AttemptKey, { exception, subject }: Question, digest: string): void {
    this.db.run('DELETE FROM rulings WHERE task = ? AND attempt = ? AND kind IS NULL', task, attempt);
    const sql = 'INSERT INTO rulings (task, attempt, exception, subject, digest) VALUES (?, ?, ?, ?, ?)';
    this.db.run(sql, task, attempt, exception, subject, digest);
  }

  /** The attempt's open question, with the judge's last words on it. */
  pending({ task, attempt }: AttemptKey): Question & { reply: string } {
    const sql = 'SELECT exception, subject, reply FROM rulings WHERE task = ? AND attempt = ? AND kind IS NULL';
    const row = this.db.get<Question & { reply: string }>(sql, task, attempt);
    if (!row) throw new Error(`The judge has been asked nothing about attempt ${attempt} at task ${task}`);
    return row;
  }

  noteReply({ task, attempt }: AttemptKey, reply: string): void {
    this.db.run('UPDATE rulings SET reply = ? WHERE task = ? AND attempt = ? AND kind IS NULL', reply, task, attempt);
  }

  close({ task, attempt }: AttemptKey, { kind, detail }: Ruling): void {
    const sql = 'UPDATE rulings SET kind = ?, detail = ? WHERE task = ? AND attempt = ? AND kind IS NULL';
    this.db.run(sql, kind, detail, task, attempt);
  }

  /** The task's ruling on the same question. One that was of no use holds only for its own attempt. */
  precedent({ task, attempt }: AttemptKey, digest: string): Ruling | undefined {
    const sql = `SELECT kind, detail FROM rulings WHERE task = ? AND digest = ? AND kind NOT NULL
      AND (kind != 'unusable' OR attempt = ?) ORDER BY seq DESC`;
    return this.db.get<Ruling>(sql, task, digest, attempt);
  }

  forgetPrecedents(task: number): void {
    this.db.run('UPDATE rulings SET digest = NULL WHERE task = ?', task);
  }

  /** The attempt's last ruling on each exception, oldest first. */
  of({ task, attempt }: AttemptKey): StoredRuling[] {
    const sql = `SELECT ${COLUMNS} FROM rulings WHERE seq IN
      (SELECT max(seq) FROM rulings WHERE task = ? AND attempt = ? AND kind NOT NULL GROUP BY exception) ORDER BY seq`;
    return this.db.all(sql, task, attempt);
  }

  grants(key: AttemptKey, exception: Exception): boolean {
    return this.of(key).some((ruling) => ruling.exception === exception && ruling.kind === 'granted');
  }
}
