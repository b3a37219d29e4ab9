import { isApproved, type PlanTask } from '../plan/plan.ts';
import { isNamedBy } from '../rules/paths.ts';
import type { TestRole } from './parts.ts';

const FIELD = /^[\s*_-]*tests? may change[*_]*:[*_]*(.*)$/gim;
const ANY = /^\P{L}*(any|all|yes)\P{L}*$/iu;
const ENTRY = /`[^`]+`|[^\s,;、，`]+/g;
const PATH = /^`|[/*]|\.\w/;

/** Whether a file's tests, or the configuration or script in it, may change with no ruling. */
export type MayChange = (path: string, role: TestRole) => boolean;

/** The paths of a list. A line that holds anything else names none: it may as well forbid, so the judge reads it. */
function pathsIn(list: string): string[] {
  const entries = (list.replace(/\.\s*$/, '').match(ENTRY) ?? []).filter((entry) => entry !== 'and');
  const isList = entries.length === 1 || entries.every((entry) => PATH.test(entry));
  return isList ? entries.map((entry) => entry.replaceAll('`', '')) : [];
}

/** Reads `Tests may change:` in a task and in a person's latest hint. `any` frees every test, but not what runs them. */
export function mayChangeIn(task: PlanTask, hint = ''): MayChange {
  const written = [...(isApproved(task) ? [task.title, task.body] : []), hint].join('\n');
  const lists = Array.from(written.matchAll(FIELD), ([, list = '']) => list);
  const entries = lists.flatMap(pathsIn);
  return (path, role) => isNamedBy(entries, path) || (role === 'test' && lists.some((list) => ANY.test(list)));
}
