// Agents say when a limit resets in words that are meant for people.

const [MINUTE_MS, DAY_MS] = [60_000, 86_400_000];
const UNITS: [RegExp, number][] = [
  [/^(ms|milli)/, 1],
  [/^s/, 1000],
  [/^m/, MINUTE_MS],
  [/^h/, 60 * MINUTE_MS],
  [/^d/, DAY_MS],
  [/^w/, 7 * DAY_MS],
];
const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const WEEKDAYS = 'sun mon tue wed thu fri sat'.split(' ');
/** A time of day that has only just passed is today's, and not tomorrow's. */
const JUST_PASSED_MS = 10 * MINUTE_MS;

const LEAD = /(?:reset\w*|renew\w*|again|retry\w*|available|until|wait)\b|\|(?=\d{10})/gi;
const SPAN =
  /(\d+(?:\.\d+)?) ?(ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|weeks?)(?![a-z])/g;
const EPOCH = /^\W*(?:at\W+)?(\d{10})(\d{3})?\b/;
const ISO = /\b(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(z|utc|[+-]\d\d:?\d\d)?/;
const CLOCK = /\b(\d{1,2})(?::(\d\d)(?::(\d\d))?(?: ?([ap])\.?m\b)?| ?([ap])\.?m\b)/;
const DATE = new RegExp(`\\b(${MONTHS.join('|')})[a-z]*\\.? (\\d{1,2})(?:st|nd|rd|th)?\\b(?:,? (\\d{4}))?`);
const WEEKDAY = new RegExp(`\\b(${WEEKDAYS.join('|')})(?:[a-z]*day)?\\b`);
const ZONE = /\b([a-z]+(?:\/[a-z_-]+){1,2}|utc|gmt)\b/;

/** What a clock in the zone shows at a moment, written as if it were UTC. Without a zone, it is this machine's clock. */
function wallClock(atMs: number, timeZone: string | undefined): number {
  return Date.parse(`${new Date(atMs).toLocaleString('sv', { timeZone }).replace(' ', 'T')}Z`);
}

function zoneIn(text: string): string | undefined {
  try {
    const [, timeZone] = ZONE.exec(text) ?? [];
    return new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

/** The next moment that fits a time of day, and a date or a weekday if there is one. */
function byTheClock(text: string, nowMs: number): number | undefined {
  const [clock, date, weekday, zone] = [CLOCK.exec(text), DATE.exec(text), WEEKDAY.exec(text), zoneIn(text)];
  if (!clock && !date) return undefined;
  const [, hour = '0', minute = '0', second = '0', ...halves] = clock ?? [];
  const half = halves.find(Boolean);
  const hours = half ? (Number(hour) % 12) + (half === 'p' ? 12 : 0) : Number(hour);
  const timeMs = ((hours * 60 + Number(minute)) * 60 + Number(second)) * 1000;
  const todayMs = Math.floor(wallClock(nowMs, zone) / DAY_MS) * DAY_MS;
  const fits = (day: Date): boolean =>
    date
      ? day.getUTCMonth() === MONTHS.indexOf(date[1] ?? '') &&
        day.getUTCDate() === Number(date[2]) &&
        [undefined, String(day.getUTCFullYear())].includes(date[3])
      : !weekday || day.getUTCDay() === WEEKDAYS.indexOf(weekday[1] ?? '');
  for (let days = /\btomorrow\b/.test(text) ? 1 : -1; days <= 366; days++) {
    const shownMs = todayMs + days * DAY_MS + timeMs;
    if (!fits(new Date(shownMs))) continue;
    // The second round allows for a change to or from summer time in between.
    const nearMs = shownMs - (wallClock(shownMs, zone) - shownMs);
    const atMs = shownMs - (wallClock(nearMs, zone) - nearMs);
    if (atMs > nowMs - JUST_PASSED_MS) return atMs;
  }
  return undefined;
}

function timeIn(text: string, nowMs: number): number | undefined {
  const [, seconds, ms = '0'] = EPOCH.exec(text) ?? [];
  if (seconds) return Number(seconds) * 1000 + Number(ms);
  const [, day, time, offset = ''] = ISO.exec(text) ?? [];
  if (day) return Date.parse(`${day}T${time}${/^[zu]/.test(offset) ? 'Z' : offset}`) || undefined;
  const [, bare] = /^\W*(?:after|seconds)\W+(\d+)(?![\d.:]| ?[a-z])/.exec(text) ?? [];
  if (bare) return nowMs + Number(bare) * 1000;
  const spans = [...(text.split(/[.;(] /)[0] ?? '').matchAll(SPAN)].map(
    ([, amount, unit = '']) => Number(amount) * (UNITS.find(([name]) => name.test(unit))?.[1] ?? 0),
  );
  return byTheClock(text, nowMs) ?? (spans.length > 0 ? nowMs + spans.reduce((sum, one) => sum + one) : undefined);
}

/** When an error says that a limit resets, if it does. */
export function resetTimeIn(error: string, nowMs: number): number | undefined {
  const text = error
    .replace(/([a-z])_?(At|After|In)\b|([a-z])_(at|after|in)(?![a-z])/g, '$1$3 $2$4')
    .replace(/_(?=seconds)/g, ' ')
    .toLowerCase();
  for (const { index, 0: lead } of text.matchAll(LEAD)) {
    const atMs = timeIn(
      text
        .slice(index + lead.length)
        .split('\n')[0]
        ?.slice(0, 80)
        .replace(/^ in (?=seconds)/, ' ') ?? '',
      nowMs,
    );
    if (atMs !== undefined) return Math.round(atMs);
  }
  return undefined;
}
