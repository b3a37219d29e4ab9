import type { AgentOutcome } from '../../../machines/agent.ts';
import type { Reason } from '../../../machines/shared/vocabulary.ts';
import { oneLine } from '../../core/text/printable.ts';
import type { Agent, AgentError } from './agent.ts';
import { resetTimeIn } from './reset-time.ts';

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
