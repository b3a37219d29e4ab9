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
