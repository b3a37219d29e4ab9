import type { Overrides } from '../../core/settings/settings.ts';
import type { Database } from '../database.ts';
import type { ConversationEvent } from '../run/events.ts';
import { draftFrom1 } from '../run/formats/from-1.ts';
import { draftFrom2 } from '../run/formats/from-2.ts';
import type { Usage } from '../run/tables/attempts.ts';
import { MESSAGES_TABLES, Messages } from '../run/tables/messages.ts';
import type { Goal } from '../run/tables/run.ts';
import { Journal, journalTables } from '../runtime/journal.ts';
import { type Format, openOwnStore } from './own-store.ts';

const DRAFT_FORMAT: Format = {
  name: 'The draft',
  tables: `${journalTables()} ${MESSAGES_TABLES}
    CREATE TABLE draft (id INTEGER PRIMARY KEY CHECK (id = 1), json TEXT NOT NULL) STRICT;`,
  migrations: [draftFrom1, draftFrom2],
};

export type DraftEvent =
  ({ attempt: number } & ConversationEvent) | { type: 'draft.refused'; attempt: number; problems: string[] };

export type Draft = {
  goal: string;
  /** The plan that is being reworked, if any. `goal` then says how. */
  revises: string | null;
  /** Set if `revises` is some other document, which is to become a plan. */
  isConversion?: boolean;
  /** The file that the plan is for. */
  target: string;
  /** The digest of what was there when a person allowed it to be replaced. */
  replaces: string | null;
  overrides: Overrides;
  /** The run that is to begin with the plan, `after` the project's last one. */
  run?: { goal: Goal; restart: boolean; after: string };
  /** The model's latest report, and the conversation that ends in it. */
  report: { attempt: number; conversation: number; text: string } | null;
  /** What is wrong with the latest report that was checked. */
  problems: string[];
  /** What the model has asked, and what the person said. */
  answers: { question: string; answer: string }[];
  usage: Usage;
};

/** The one plan that is being drafted, or was last. */
export class DraftStore {
  readonly db: Database;
  readonly journal: Journal<DraftEvent>;
  readonly messages: Messages;

  constructor(path: string) {
    this.db = openOwnStore(path, DRAFT_FORMAT);
    this.journal = new Journal(this.db);
    this.messages = new Messages(this.db);
  }

  find(): Draft | undefined {
    const row = this.db.get<{ json: string }>('SELECT json FROM draft');
    return row && JSON.parse(row.json);
  }

  get(): Draft {
    const draft = this.find();
    if (!draft) throw new Error('The store holds no draft');
    return draft;
  }

  note(changes: Partial<Draft>): void {
    this.db.run('UPDATE draft SET json = ?', JSON.stringify({ ...this.get(), ...changes }));
  }

  begin(order: Pick<Draft, 'goal' | 'revises' | 'isConversion' | 'target' | 'replaces' | 'overrides' | 'run'>): void {
    const draft: Draft = {
      ...order,
      report: null,
      problems: [],
      answers: [],
      usage: { inputTokens: 0, outputTokens: 0, costUsd: 0 },
    };
    this.db.exec('DELETE FROM snapshot; DELETE FROM inbox; DELETE FROM events; DELETE FROM messages');
    this.db.run('INSERT OR REPLACE INTO draft VALUES (1, ?)', JSON.stringify(draft));
  }
}
