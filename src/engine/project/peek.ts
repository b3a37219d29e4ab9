import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Database } from '../../persistence/database.ts';
import type { Layout } from '../../persistence/layout.ts';

export const guideStores = ({ guides }: Layout): string[] =>
  (existsSync(guides) ? readdirSync(guides) : [])
    .filter((name) => name.endsWith('.db'))
    .map((name) => join(guides, name));

/** Reads a store that is another command's. One that cannot be read gives nothing: that command says what is wrong. */
export function peek<Found>(path: string, read: (db: Database) => readonly Found[]): readonly Found[] {
  let db: Database | undefined;
  try {
    db = new Database(path, 'read');
    return read(db);
  } catch {
    return [];
  } finally {
    db?.close();
  }
}
