// Agents say when a limit resets in words that are meant for people.
import { casual } from 'chrono-node/en';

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
export function resetTimeIn(error: string, nowMs: number): number | undefined {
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
