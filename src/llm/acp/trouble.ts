import { casual } from 'chrono-node/en';
import type { AgentOutcome } from '../../../machines/agent.ts';
import type { Reason } from '../../../machines/shared/vocabulary.ts';
import { oneLine } from '../../core/text/printable.ts';
import type { Agent, AgentError } from './agent.ts';

// Agents say when a limit resets in words that are meant for people.

const MINUTE_MS = 60_000;
/** A time of day that has only just passed is today's, and not tomorrow's. */
const JUST_PASSED_MS = 10 * MINUTE_MS;

const LEAD = /(?:reset\w*|renew\w*|again|retry\w*|available|until|wait)\b|\|(?=\d{10})/gi;
const EPOCH = /^\W*(?:at\W+)?(\d{10})(\d{3})?\b/i;
const BARE_SECONDS = /^\W*(?:after|(?:in )?seconds)\W+(\d+)(?![\d.:]| ?[a-z])/i;
const ZONE = /\b[a-z]+(?:\/[a-z_-]+){1,2}\b/i;

/** How many minutes a zone such as Europe/Paris is ahead of UTC at a moment. */
function offsetOf(timeZone: string | undefined, atMs: number): number | undefined {
  try {
    const shown = new Date(atMs).toLocaleString('sv', { timeZone }).replace(' ', 'T');
    return Math.round((Date.parse(`${shown}Z`) - atMs) / MINUTE_MS);
  } catch {
    return undefined;
  }
}

function timeIn(text: string, nowMs: number): number | undefined {
  const [[, seconds, ms = '0'], [, bare]] = [EPOCH.exec(text) ?? [], BARE_SECONDS.exec(text) ?? []];
  if (seconds) return Number(seconds) * 1000 + Number(ms);
  if (bare) return nowMs + Number(bare) * 1000;
  const [zone] = ZONE.exec(text) ?? [];
  // Chrono knows neither milliseconds nor units that run together, as in 2h3m.
  const words = text
    .replace(/([\d.]+) ?(ms|milliseconds?)\b/i, (_, amount) => `${amount / 1000}s`)
    .replace(/(\d[dhm])(?=\d)/g, '$1 ');
  const read = (fromMs: number, offsetAtMs: number) =>
    casual.parse(words, { instant: new Date(fromMs), timezone: offsetOf(zone, offsetAtMs) }, { forwardDate: true })[0];
  const first = read(nowMs - JUST_PASSED_MS, nowMs);
  if (first?.tags().has('result/relativeDate')) return read(nowMs, nowMs)?.date().getTime();
  // The second reading allows for a change to or from summer time in between.
  return (
    first &&
    read(nowMs - JUST_PASSED_MS, first.date().getTime())
      ?.date()
      .getTime()
  );
}

/** When an error says that a limit resets, if it does. */
function resetTimeIn(error: string, nowMs: number): number | undefined {
  const text = error
    .replace(/([a-z])_?(At|After|In)\b|([a-z])_(at|after|in)(?![a-z])/g, '$1$3 $2$4')
    .replace(/_(?=seconds)/g, ' ');
  return [...text.matchAll(LEAD)]
    .map(({ index, 0: lead }) =>
      timeIn(
        text
          .slice(index + lead.length)
          .split('\n')[0]
          ?.slice(0, 80) ?? '',
        nowMs,
      ),
    )
    .find((atMs) => atMs !== undefined);
}

const ERROR_CHARS = 400;
// Each needs a verb, since a project may well have a "quota" or a "rate limit" of its own in what fails.
const SPENT = new RegExp(
  [
    /(^|(usage|hour|daily|weekly|monthly|session|spend(ing)?)[ _-]?)limit[ _]?(has been |is |was )?(reached|exceeded|hit)/,
    /(hit|reached|exceeded|exhausted) (your|the) [\w' -]{0,30}(limit|capacity|quota)/,
    /(?<!disk )quota[ _](has been |is |was )?(exceeded|exhausted|reached|will reset)|insufficient_quota/,
    /usage limit\W+(it )?(will )?resets?|out of (extra )?(usage|credits)|credit balance is/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'im',
);
const BUSY =
  /rate[ _-]?limit(ed\b|[ _](error|exceeded|reached|hit))|too many requests|overloaded|service unavailable|resource[ _]exhausted/i;
const LOGGED_OUT =
  /not (logged|signed) in|not authenticated|please (run \S{0,20}login|log ?in|sign in)|run ["'`]?(\w+ ){1,2}login|(authentication|login) (is )?(required|failed)|authentication_error|(invalid|missing|incorrect|no) (x-)?api[ _-]?key|api[ _-]?key (is )?(missing|not valid|not set)|401 unauthorized|token has expired/i;

const blocked = (code: Reason['code'], message: string): AgentOutcome => ({
  kind: 'blocked',
  reason: { code, message },
});

/** What a failure means for the run. Only one that another attempt might not meet costs an attempt. */
export function troubleOf(
  { name, login }: Agent,
  { what, error, hasBegun, cause }: AgentError,
  atMs: number,
): AgentOutcome {
  const message = oneLine(error, ERROR_CHARS);
  const detail = `${what}${message && `: ${message}`}`;
  if (cause === 'settings')
    return blocked('AGENT_UNAVAILABLE', `The agent ${name} ${detail}. Check --agent-model, --effort and --agent-mode.`);
  // An outage by its structure may still be a spent quota or a lost login, which only its words tell.
  const isSpent = cause === 'quota' || SPENT.test(error);
  const isLoggedOut = cause === 'login' || LOGGED_OUT.test(error);
  if (isSpent || (cause !== 'login' && BUSY.test(error)) || (cause === 'outage' && !isLoggedOut)) {
    const resetsAtMs = resetTimeIn(error, atMs) ?? null;
    if (resetsAtMs !== null || !isSpent) return { kind: 'limited', message: message || what, atMs, resetsAtMs };
    return blocked(
      'QUOTA_EXCEEDED',
      `The agent ${name} has met a limit, and does not say when it resets (${message}).`,
    );
  }
  if (isLoggedOut)
    return blocked('LOGIN_NEEDED', `The agent ${name} is not logged in (${message}). ${login}, and resume.`);
  return hasBegun
    ? { kind: 'failed', detail: `the agent ${detail}` }
    : blocked('AGENT_UNAVAILABLE', `The agent ${name} did not start. It ${detail}`);
}
