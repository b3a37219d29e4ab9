import type { ToolUse } from '../../llm/acp/agent.ts';
import type { CommandScope } from '../shared/scope.ts';

const WRITES = ['edit', 'delete', 'move'];

/** Why an agent may not use a tool in its workspace, or null if it may. */
export function denialFor(
  { settings, access }: Pick<CommandScope, 'settings' | 'access'>,
  { kind, paths }: ToolUse,
): string | null {
  if (settings.agentDenies.some((denied) => denied === kind)) return `the setting "agentDenies" has ${kind}.`;
  for (const path of paths) {
    const place = WRITES.includes(kind) ? access.toWrite(path) : access.toRead(path);
    if ('denied' in place) return place.why;
  }
  return null;
}
