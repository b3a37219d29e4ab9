import type { ToolUse } from '../../agents/agent.ts';
import { placeInProject } from '../../workspace/places.ts';
import type { Scope } from '../scope.ts';

const WRITES = ['edit', 'delete', 'move'];

/** Why an agent may not use a tool in its copy at `root`, or null if it may. */
export function denialFor({ settings, access }: Scope, root: string, { kind, paths }: ToolUse): string | null {
  if (settings.agentDenies.some((denied) => denied === kind)) return `the setting "agentDenies" has ${kind}.`;
  for (const given of paths) {
    const path = given.includes('\0') ? undefined : placeInProject(root, given);
    if (path === undefined) return `${given} is outside the agent's copy of the project.`;
    const place = WRITES.includes(kind) ? access.toWrite(path) : access.toRead(path);
    if ('denied' in place) return place.why;
  }
  return null;
}
