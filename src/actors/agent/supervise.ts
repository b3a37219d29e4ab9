// One session of an outside agent: what it may do, and when it is ended.

import type { AgentOutcome } from '../../../machines/agent.ts';
import { oneLine } from '../../core/text/printable.ts';
import { duration } from '../../core/text/wording.ts';
import type { Agent, Assignment, Observer, ToolUse } from '../../llm/acp/agent.ts';
import { awakeTimer } from '../../workspace/exec/awake.ts';
import { budgetReached } from '../shared/budget.ts';
import type { Budget, CommandScope, Delegation } from '../shared/scope.ts';
import type { Transcript } from './transcript.ts';

const WRITES = ['edit', 'delete', 'move'];

/** Why an agent may not use a tool in its workspace, or null if it may. */
function denialFor(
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

/** Usage is often reported just before the end, and work that has been paid for is not thrown away for that. */
const BUDGET_GRACE_MS = 2000;

/** Has the agent work, and ends it if it falls silent or spends a budget. Gives nothing if it has finished. */
export async function supervise(
  scope: CommandScope & Budget & Delegation,
  agent: Agent,
  transcript: Transcript,
  assignment: Omit<Assignment, 'observer'>,
): Promise<AgentOutcome | undefined> {
  const stopping = new AbortController();
  let stop: { outcome: AgentOutcome } | { error: unknown } | undefined;
  const stopFor = (why: typeof stop): void => {
    stop ??= why;
    stopping.abort();
  };
  /** These are called from a stream's events, where an error, such as a full disk's, would reach nobody. */
  const guarded =
    <Args extends unknown[], Result>(call: (...args: Args) => Result) =>
    (...args: Args): Result | false => {
      try {
        return !stopping.signal.aborted && call(...args);
      } catch (error) {
        stopFor({ error });
        return false;
      }
    };

  const silence = awakeTimer(
    () => stopFor({ outcome: { kind: 'failed', detail: `the agent was silent for ${duration(agent.silenceMs)}` } }),
    agent.silenceMs,
  );
  let wasSpent = false;
  const audit = setInterval(
    guarded(() => {
      const reason = budgetReached(scope);
      if (reason && wasSpent) stopFor({ outcome: { kind: 'blocked', reason } });
      wasSpent = reason !== undefined;
    }),
    BUDGET_GRACE_MS,
  );
  const observer: Observer = {
    stirred: () => silence.refresh(),
    said: guarded((text) => transcript.said(text)),
    used: guarded((tool) => transcript.used(tool)),
    ran: ({ kind, title }) => {
      const detail = `the agent used a tool that "agentDenies" forbids (${kind}: ${oneLine(scope.secrets.mask(title), 100)})`;
      if (scope.settings.agentDenies.some((denied) => denied === kind))
        stopFor({ outcome: { kind: 'failed', detail } });
    },
    opened: (session) => {
      transcript.session = session;
    },
    warned: guarded((what) => {
      const { warnedOf, store } = scope;
      const message = `The agent ${agent.name} ${what}.`;
      if (!warnedOf.has(message)) store.journal.commit(() => store.journal.log({ type: 'warning', message }));
      warnedOf.add(message);
    }),
    reported: guarded((usage) => transcript.reported(usage)),
    permits: guarded((tool, mayBeOnce) => {
      const denial = denialFor(scope, tool) ?? (mayBeOnce ? null : 'it could only be granted for good.');
      transcript.asked(tool, denial);
      return denial === null;
    }),
  };

  try {
    const ending = await agent.work({
      ...assignment,
      observer,
      signal: AbortSignal.any([assignment.signal, stopping.signal]),
    });
    stopping.signal.throwIfAborted();
    if (ending.kind !== 'failed')
      return ending.kind === 'refusal' ? { kind: 'modelRefused', detail: oneLine(transcript.end(), 500) } : undefined;
    const { troubleOf } = await import('../../llm/acp/trouble.ts');
    return troubleOf(agent, { ...ending, error: scope.secrets.mask(ending.error) }, Date.now());
  } catch (error) {
    if (stop && 'outcome' in stop && !assignment.signal.aborted) return stop.outcome;
    throw stop && 'error' in stop ? stop.error : error;
  } finally {
    silence.clear();
    clearInterval(audit);
    stopping.abort();
  }
}
