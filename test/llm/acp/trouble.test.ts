import { expect, test } from 'vitest';
import { troubleOf } from '../../../src/llm/acp/trouble.ts';

/** A Friday. */
const NOW = Date.parse('2026-03-06T12:00:00Z');
const judge = (error) => troubleOf({ name: 'a', login: 'Log in' }, { what: 'failed', error, hasBegun: true }, NOW);

test.each([
  [`AI usage limit reached|${NOW / 1000 + 60}`, '03-06T12:01:00'],
  ["You've hit your limit · resets 3pm (America/Los_Angeles)", '03-06T23:00:00'],
  ['5-hour limit reached ∙ resets 11:30am (UTC)', '03-07T11:30:00'],
  ['5-hour limit reached ∙ resets 12pm (UTC)', '03-06T12:00:00'],
  ['Weekly limit reached · resets Mar 9, 9am (America/New_York)', '03-09T13:00:00'],
  ['Weekly limit reached · resets Monday at 12:15 AM (Asia/Kolkata)', '03-08T18:45:00'],
  ["You've hit your usage limit. Upgrade, or try again at Mar 8th, 2026 3:05 PM UTC.", '03-08T15:05:00'],
  ["You've hit your usage limit. Try again in 2 days 3 hours 5 minutes.", '03-08T15:05:00'],
  ['You have exhausted your capacity. Your quota will reset after 2h3m4s.', '03-06T14:03:04'],
  ['Rate limit exceeded. Please retry in 30s. The window is 5 minutes.', '03-06T12:00:30'],
  ['Quota exceeded until 2026-03-06T15:00:00+01:00', '03-06T14:00:00'],
  ['Usage limit reached, resets at 2026-03-06T12:00:05.000Z', '03-06T12:00:05'],
  [`Internal error {"type":"usage_limit_reached","resetsAt":${NOW + 9000}}`, '03-06T12:00:09'],
  ['Internal error {"type":"usage_limit_reached","resets_in_seconds":90}', '03-06T12:01:30'],
  ['Rate limit reached. Please try again in 1.5s.', '03-06T12:00:01.500'],
  ['Rate limit reached. Please try again in 250ms.', '03-06T12:00:00.250'],
  ['Usage limit reached. It resets tomorrow at 9am UTC.', '03-07T09:00:00'],
  ['Usage limit reached, resets 11:55am (UTC)', '03-06T11:55:00'],
  ['429 Too Many Requests; Retry-After: 20', '03-06T12:00:20'],
])('"%s" resets at %s', (error, time) => {
  expect(judge(error)).toMatchObject({ kind: 'limited', resetsAtMs: Date.parse(`2026-${time}Z`) });
});

test('a time with no zone is by the clock of this machine', () => {
  expect(new Date(judge('Usage limit reached. It will reset at 17:45.').resetsAtMs).toTimeString()).toMatch(
    /^17:45:00/,
  );
});

test.each([
  ['Rate limit exceeded. Try again later.', 'limited'],
  ['529 overloaded_error', 'limited'],
  ['Your credit balance is too low', 'QUOTA_EXCEEDED'],
  ['Invalid API key · Please run /login', 'LOGIN_NEEDED'],
  ['FAIL test/quota.test.js', 'failed'],
  ['FAIL test/rate-limit.test.js', 'failed'],
  ['I could not finish the weekly limit banner: it should say try again in 3 days', 'failed'],
  ['Disk quota exceeded', 'failed'],
  ['Context limit reached', 'failed'],
  ['TypeError in login.js. Try again in 5 minutes', 'failed'],
])('"%s" is %s', (error, meaning) => {
  const { kind, reason } = judge(error);
  expect(reason?.code ?? kind).toBe(meaning);
});
