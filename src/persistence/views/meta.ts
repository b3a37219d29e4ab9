import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Layout, VIEW } from '../layout.ts';
import { FORMAT_VERSION } from '../migrations.ts';
import type { RunRecord } from '../run/tables/run.ts';

export function metaPage({
  id,
  source,
  startedAtMs,
  branch,
  homeBranch,
  followUps,
  goal,
  overrides,
}: RunRecord): string {
  const meta = {
    formatVersion: FORMAT_VERSION,
    runId: id,
    source,
    startedAt: new Date(startedAtMs),
    branch,
    homeBranch,
    followUps,
    goal,
    settings: overrides,
  };
  return `${JSON.stringify(meta, null, 2)}\n`;
}

type Meta = Partial<Record<'formatVersion' | 'runId' | 'source' | 'branch' | 'settings', unknown>>;

/** What meta.json holds, unchecked. It gives nothing if there is no such file, and no fields if it cannot be read. */
export function readMeta({ folder }: Layout): Meta | undefined {
  const path = join(folder, VIEW.meta);
  if (!existsSync(path)) return undefined;
  try {
    return { ...JSON.parse(readFileSync(path, 'utf8')) };
  } catch {
    return {};
  }
}

export function lastSourceOf(layout: Layout): string | undefined {
  const source = readMeta(layout)?.source;
  return typeof source === 'string' ? source : undefined;
}
