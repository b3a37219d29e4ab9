import { isApproved, type PlanTask } from '../plan/plan.ts';
import { isNamedBy } from '../rules/paths.ts';
import type { Role } from './parts.ts';

const FIELD = /^[\s*_-]*tests? may change[*_]*:[*_]*(.*)$/gim;
const ANY = /^\W*(any|all|yes)\W*$/i;

/** Whether a file's tests, or the configuration or script in it, may change with no ruling. */
export type MayChange = (path: string, role: Role) => boolean;

/** Reads `Tests may change:` in a task and in a person's latest hint. `any` frees every test, but not what runs them. */
export function mayChangeIn(task: PlanTask, hint = ''): MayChange {
  const written = [...(isApproved(task) ? [task.title, task.body] : []), hint].join('\n');
  const lists = Array.from(written.matchAll(FIELD), ([, list = '']) => list);
  // A full stop would name the whole project.
  const entries = lists.flatMap((list) => list.split(/[\s,`]+/)).filter((entry) => /[\w*]/.test(entry));
  return (path, role) => isNamedBy(entries, path) || (role === 'test' && lists.some((list) => ANY.test(list)));
}
