import { createInterface, type Interface } from 'node:readline';
import { StringDecoder } from 'node:string_decoder';
import { LineSplitter } from '../../../core/text/excerpt.ts';
import { isTerminal } from './output.ts';

const MAX_LINE_CHARS = 100_000;
const HISTORY_LINES = 200;

/** Standard input, a line at a time: with a prompt, editing and history in a terminal, and as it comes from a pipe. */
export class Keyboard {
  readonly isInteractive: boolean;
  readonly #prompt: string;
  readonly #lines: string[] = [];
  readonly #history: string[] = [];
  #editor: Interface | undefined;
  #isPiped = false;
  #hasEnded = false;
  #wake = (): void => {};

  /** With no `prompt`, a terminal is read like a pipe. */
  constructor(prompt?: string) {
    this.#prompt = prompt ?? '';
    this.isInteractive = prompt !== undefined && isTerminal && process.stdin.isTTY === true;
  }

  /** Gives null at the end of the input. A line is never lost to an abort. */
  async next(signal?: AbortSignal): Promise<string | null> {
    const wake = (): void => this.#wake();
    signal?.addEventListener('abort', wake);
    while (this.#lines.length === 0 && !this.#hasEnded && !signal?.aborted) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        if (this.isInteractive) this.#edit();
        else this.#pipe();
      });
    }
    signal?.removeEventListener('abort', wake);
    signal?.throwIfAborted();
    return this.#lines.shift() ?? null;
  }

  /** Makes room for output. What has been typed so far comes back with the next prompt. */
  clearPrompt(): void {
    if (this.#editor) process.stdout.write('\r\x1b[K');
  }

  /** Gives the terminal back until the next line is wanted. */
  release(): void {
    const editor = this.#editor;
    this.clearPrompt();
    this.#editor = undefined;
    editor?.close();
  }

  close(): void {
    this.release();
    if (this.#isPiped) process.stdin.destroy();
  }

  #take(line: string | null): void {
    if (line === null) this.#hasEnded = true;
    else this.#lines.push(line.replace(/^\uFEFF/, ''));
    this.#wake();
  }

  #edit(): void {
    if (!this.#editor) {
      const editor = createInterface({
        input: process.stdin,
        output: process.stdout,
        prompt: this.#prompt,
        history: this.#history,
        historySize: HISTORY_LINES,
      });
      this.#editor = editor;
      editor.on('line', (line) => this.#take(line));
      editor.on('SIGINT', () => {
        this.release();
        process.kill(process.pid, 'SIGINT');
      });
      editor.on('close', () => this.#editor === editor && this.#take(null));
    }
    this.#editor.prompt(true);
  }

  #pipe(): void {
    process.stdin.resume();
    if (this.#isPiped) return;
    this.#isPiped = true;
    const splitter = new LineSplitter(MAX_LINE_CHARS, (line) => this.#take(line));
    let decoder: StringDecoder | undefined;
    const end = (): void => {
      splitter.end();
      this.#take(null);
    };
    process.stdin.on('end', end).on('error', end);
    process.stdin.on('data', (chunk: Buffer) => {
      // PowerShell pipes UTF-16.
      decoder ??= new StringDecoder(chunk[0] === 0xff && chunk[1] === 0xfe ? 'utf16le' : 'utf8');
      splitter.write(decoder.write(chunk));
      if (this.#lines.length > 0) process.stdin.pause();
    });
  }
}
