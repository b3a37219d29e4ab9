import type { AttemptKey } from '../../../../machines/shared/keys.ts';
import type { Role } from '../../../../machines/shared/vocabulary.ts';
import type { Conversation, Message, Opening } from '../../../core/conversation/conversation.ts';
import { Table } from '../../database.ts';

export const MESSAGES_TABLES = `
  CREATE TABLE messages (
    seq INTEGER PRIMARY KEY,
    task INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    role TEXT NOT NULL,
    conversation INTEGER NOT NULL,
    json TEXT NOT NULL
  ) STRICT;
  CREATE INDEX messages_by_conversation ON messages (task, attempt, conversation);`;

export type ConversationKey = AttemptKey & { role?: Role; conversation: number };

/** Conversations, which only ever grow: providers bind a model's reasoning to all that came before it. */
export class Messages extends Table {
  add({ task, attempt, role = 'author', conversation }: ConversationKey, message: Opening | Message): void {
    this.db.run(
      'INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?)',
      task,
      attempt,
      role,
      conversation,
      JSON.stringify(message),
    );
  }

  find({ task, attempt, role = 'author', conversation }: ConversationKey): Conversation | undefined {
    const sql =
      'SELECT json FROM messages WHERE task = ? AND attempt = ? AND role = ? AND conversation = ? ORDER BY seq';
    const [opening, ...messages] = this.db
      .all<{ json: string }>(sql, task, attempt, role, conversation)
      .map(({ json }) => JSON.parse(json));
    return opening && { opening, messages };
  }

  allOf({ task, attempt }: AttemptKey): (Conversation & { by: Role; number: number })[] {
    const sql =
      'SELECT role, conversation FROM messages WHERE task = ? AND attempt = ? GROUP BY 1, 2 ORDER BY min(seq)';
    const keys = this.db.all<{ role: Role; conversation: number }>(sql, task, attempt);
    return keys.map((key) => ({ ...this.get({ task, attempt, ...key }), by: key.role, number: key.conversation }));
  }

  /** The number after that of the attempt's last conversation in a role. */
  nextNumber({ task, attempt }: AttemptKey, role: Role): number {
    const sql = 'SELECT max(conversation) AS last FROM messages WHERE task = ? AND attempt = ? AND role = ?';
    return (this.db.get<{ last: number | null }>(sql, task, attempt, role)?.last ?? 0) + 1;
  }

  repliesBy({ task, attempt }: AttemptKey, role: Role): number {
    const sql = `SELECT count(*) AS replies FROM messages WHERE task = ? AND attempt = ? AND role = ? AND json ->> 'role' = 'reply'`;
    return this.db.get<{ replies: number }>(sql, task, attempt, role)?.replies ?? 0;
  }

  hasCalled({ task, attempt }: AttemptKey, tool: string): boolean {
    const sql = `SELECT 1 FROM messages, json_each(messages.json, '$.calls') AS call
      WHERE task = ? AND attempt = ? AND role = 'author' AND call.value ->> 'name' = ?`;
    return this.db.get(sql, task, attempt, tool) !== undefined;
  }

  get(key: ConversationKey): Conversation {
    const conversation = this.find(key);
    if (!conversation) throw new Error(`The store has no conversation ${JSON.stringify(key)}`);
    return conversation;
  }
}
