// Parts of a long text: its lines, a page of it, and what is kept of a stream.
import { clip, oneLine } from './printable.ts';

/** Cuts a stream of text into lines, and holds at most `maxLineChars` of an unfinished one. */
export class LineSplitter {
  readonly #maxLineChars: number;
  readonly #onLine: (line: string) => void;
  #partial = '';

  constructor(maxLineChars: number, onLine: (line: string) => void) {
    this.#maxLineChars = maxLineChars;
    this.#onLine = onLine;
  }

  write(text: string): void {
    const pieces = text.split('\n');
    for (const [index, piece] of pieces.entries()) {
      this.#partial += piece.slice(0, this.#maxLineChars - this.#partial.length);
      if (index < pieces.length - 1) this.#flush();
    }
  }

  end(): void {
    if (this.#partial !== '') this.#flush();
  }

  #flush(): void {
    this.#onLine(this.#partial.replace(/\r$/, ''));
    this.#partial = '';
  }
}

const LONGEST_LINE_CHARS = 4000;

type Page = { text: string; first: number; last: number; total: number };

/** Whole lines of `text` from the line `first` on, as many as both limits allow. */
export function pageOf(text: string, limits: { first: number; lines: number; chars: number }): Page {
  const all = text === '' ? [] : text.replace(/\n$/, '').split('\n');
  const { first } = limits;
  const shown: string[] = [];
  let room = limits.chars;
  for (const whole of all.slice(first - 1, first - 1 + limits.lines)) {
    const excess = whole.length - LONGEST_LINE_CHARS;
    const line = excess > 0 ? `${whole.slice(0, LONGEST_LINE_CHARS)}[… ${excess} characters cut …]` : whole;
    room -= line.length + 1;
    if (room < 0) break;
    shown.push(line);
  }
  return { text: shown.join('\n'), first, last: first - 1 + shown.length, total: all.length };
}

/** The start of a text, with a mark if there was more. */
export const headOf = (text: string, maxChars: number): string =>
  text.length <= maxChars ? text : `${text.slice(0, maxChars)}\n[… ${text.length - maxChars} characters cut …]`;

/** Cuts the longest texts first, so that no large file can push a small one out of sight. */
export function sharing(texts: readonly string[], roomChars: number): string[] {
  const lengths = texts.map(({ length }) => length).sort((a, b) => a - b);
  let room = roomChars;
  for (const [index, length] of lengths.entries()) {
    const share = Math.floor(room / (lengths.length - index));
    if (length > share) return texts.map((text) => headOf(text, share));
    room -= length;
  }
  return [...texts];
}

const STRONG_SIGN =
  /^\s*(not ok\b|FAIL|--- FAIL|E {2,}|[✖✗✘×●] )|\bFAILED\b|Assertion ?(Error|failed)|panic(ked at|:)|Traceback/;
const WEAK_SIGN = /\b(fail(s|ed|ing|ures?)?|\w*errors?|\w*exception|expected)\b/i;
const PASSING = /^\s*(ok\b|PASS|--- PASS|[✔✓√] |# Subtest)|\b(PASSED|ok)\s*(\[.*\])?$|\b0 (fail|error)|fail 0/;
const PASSED_TEST = /^\s*([✔✓√] |--- PASS: )|^test \S+ \.\.\. ok$|::\S+ PASSED\b/;
const LINES_BEFORE = 2;
const LINES_AFTER = 14;

type Line = { number: number; text: string };
const sizeOf = (line: Line): number => line.text.length + 1;

/** Keeps the lines around each sign of failure, for as long as there is room. */
class Failures {
  readonly lines: Line[] = [];
  #room: number;
  #wantedUntil = 0;

  constructor(room: number) {
    this.#room = room;
  }

  consider(line: Line, isSign: boolean, before: readonly Line[]): void {
    if (isSign) {
      for (const earlier of before) if (earlier.number > this.#wantedUntil) this.#keep(earlier);
      this.#wantedUntil = line.number + LINES_AFTER;
    }
    if (line.number <= this.#wantedUntil) this.#keep(line);
  }

  #keep(line: Line): void {
    this.#room -= sizeOf(line);
    if (this.#room >= 0) this.lines.push(line);
  }
}

/**
 * Takes a command's output of any length, in bounded memory. What fits is kept whole. Otherwise the start, the end and
 * the failures remain, and each gap is marked. Plain signs of failure have room of their own, so that a thousand
 * warnings about an "error" cannot crowd out the one test that failed.
 */
export class Excerpt {
  readonly #maxChars: number;
  readonly #strong: Failures;
  readonly #weak: Failures;
  readonly #head: Line[] = [];
  #recent: Line[] = [];
  #recentChars = 0;
  #totalChars = 0;
  #lineCount = 0;

  constructor(maxChars: number) {
    this.#maxChars = maxChars;
    this.#strong = new Failures(maxChars * 0.4);
    this.#weak = new Failures(maxChars * 0.15);
  }

  add(whole: string): void {
    const text = clip(whole, Math.floor(this.#maxChars / 10));
    const line = { number: ++this.#lineCount, text };
    const before = this.#recent.slice(-LINES_BEFORE);
    const isWeakSign = WEAK_SIGN.test(text);
    const isStrongSign = STRONG_SIGN.test(text);
    const isPassing = (isWeakSign || isStrongSign) && PASSING.test(text);
    this.#strong.consider(line, isStrongSign && !isPassing, before);
    this.#weak.consider(line, isWeakSign && !isStrongSign && !isPassing, before);

    this.#totalChars += sizeOf(line);
    if (this.#totalChars <= this.#maxChars * 0.1) this.#head.push(line);
    this.#recent.push(line);
    this.#recentChars += sizeOf(line);
    if (this.#recentChars > this.#maxChars) {
      this.#recent = this.#tail();
      this.#recentChars = this.#recent.reduce((sum, kept) => sum + sizeOf(kept), 0);
    }
  }

  toString(): string {
    if (this.#totalChars <= this.#maxChars) return this.#recent.map((line) => line.text).join('\n');
    const kept = new Set([...this.#head, ...this.#strong.lines, ...this.#weak.lines, ...this.#tail()]);
    const lines = [...kept].sort((a, b) => a.number - b.number);
    return lines
      .map((line, index) => {
        const gap = line.number - (lines[index - 1]?.number ?? 0) - 1;
        return gap > 0 ? `[… ${gap} lines cut …]\n${line.text}` : line.text;
      })
      .join('\n');
  }

  #tail(): Line[] {
    let room = this.#maxChars * 0.25;
    const lastDropped = this.#recent.findLastIndex((line) => {
      room -= sizeOf(line);
      return room < 0;
    });
    return this.#recent.slice(lastDropped + 1);
  }
}

export function excerptOf(output: string, maxChars: number): string {
  if (output.length <= maxChars) return output;
  const excerpt = new Excerpt(maxChars);
  for (const line of output.split('\n')) excerpt.add(line);
  return excerpt.toString();
}

/** An excerpt of a failed run for a model, which has no use for the names of the tests that passed. */
export function failuresOf(output: string, maxChars: number): string {
  const rest = output.split('\n').filter((line) => !PASSED_TEST.test(line));
  return excerptOf(
    rest
      .join('\n')
      .replace(/\n{3,}/g, '\n\n')
      .trim(),
    maxChars,
  );
}

/** The one line that best says what went wrong. */
export function firstFailure(output: string): string {
  const lines = output.split('\n').filter((line) => line.trim() !== '' && !PASSING.test(line));
  const line = lines.find((one) => STRONG_SIGN.test(one)) ?? lines.find((one) => WEAK_SIGN.test(one)) ?? lines.at(-1);
  return oneLine(line ?? '', 120);
}
