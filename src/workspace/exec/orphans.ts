// The commands of an engine that has died.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LINGER_MS } from './process-group.ts';

type Orphan = { kind: string; lastAliveMs: number };

function isAtWorkIn(group: number, pid: string): boolean {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const [state, , own] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return Number(own) === group && state !== 'Z';
  } catch {
    return false;
  }
}

/** In a container, processes that have ended may wait long to be reaped. */
export function isAlive(group: number): boolean {
  try {
    process.kill(-group, 0);
  } catch {
    return false;
  }
  return (
    !existsSync('/proc/self/stat') || readdirSync('/proc').some((name) => /^\d+$/.test(name) && isAtWorkIn(group, name))
  );
}

/**
 * Waits for the groups that an earlier engine left marks of in `folder`. They are never signalled: their watchers end
 * them, and after a reboot their numbers belong to somebody else.
 */
export async function awaitOrphans(folder: string): Promise<Orphan[]> {
  const marks = (existsSync(folder) ? readdirSync(folder) : []).filter((name) => /^[a-z]+\.(\d+|ended)$/.test(name));
  const deadlineMs = Date.now() + LINGER_MS;
  const orphans: Orphan[] = [];
  for (const name of marks) {
    const [kind = '', group] = name.split('.');
    while (group !== 'ended' && isAlive(Number(group)) && Date.now() < deadlineMs) await sleep(10);
    orphans.push({ kind, lastAliveMs: statSync(join(folder, name)).mtimeMs });
  }
  return orphans;
}
