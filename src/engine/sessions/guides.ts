import { statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { z } from 'zod';
import { parseContext } from '../../core/intent/context.ts';
import { Secrets } from '../../core/rules/secrets.ts';
import type { Database } from '../../persistence/database.ts';
import type { Layout } from '../../persistence/layout.ts';
import { Journal } from '../../persistence/runtime/journal.ts';
import { Runner } from '../../workspace/exec/runner.ts';
import { readText } from '../../workspace/files/files.ts';
import { listFiles } from '../../workspace/files/listing.ts';
import { placeInProject } from '../../workspace/files/places.ts';
import { Git } from '../../workspace/git/git.ts';
import { guideStores, peek } from '../project/peek.ts';

const MAX_CANDIDATES = 2000;
const MAX_GUIDE_BYTES = 256 * 1024;

export const StoredPlace = z.object({ status: z.string(), context: z.object({ stage: z.int() }) });

type Place = { source: string; stage: number; isFinished: boolean };

function placeIn(db: Database): Place[] {
  const { status, context } = StoredPlace.parse(new Journal(db).snapshot());
  const sources = db.all<{ source: string }>('SELECT source FROM guide');
  return sources.map(({ source }) => ({ source, stage: context.stage, isFinished: status === 'done' }));
}

/** Where a person is in each guide that they have begun. */
export const placesIn = (layout: Layout): Place[] => guideStores(layout).flatMap((path) => peek(path, placeIn));

/** The project's guided tasks: its JSON files that have stages, and whatever a guide has been begun on. */
export async function findGuides(layout: Layout): Promise<string[]> {
  const { root } = layout;
  const isGuide = (path: string): boolean => {
    const isSmall = (statSync(join(root, path), { throwIfNoEntry: false })?.size ?? 0) <= MAX_GUIDE_BYTES;
    const text = (isSmall && readText(root, path)) || '';
    return text.includes('"stages"') && 'value' in parseContext(text);
  };
  const files = await listFiles(root, await Git.find(new Runner(layout, new Secrets(process.env), [])));
  const written = files
    .filter((path) => path.endsWith('.json'))
    .slice(0, MAX_CANDIDATES)
    .filter((path) => placeInProject(root, path) === path && isGuide(path));
  const begun = placesIn(layout)
    .map(({ source }) => source)
    .filter((source) => !isAbsolute(source));
  return [...new Set([...written, ...begun])].sort();
}
