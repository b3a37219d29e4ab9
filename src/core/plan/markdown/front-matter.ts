import { type Document, isNode, isScalar, isSeq, parseDocument } from 'yaml';
import { Positions } from '../draft.ts';
import type { Mark } from '../plan.ts';
import type { Outline } from './outline.ts';

const UNQUOTED = /^(\s*(?:- )?[\w-]+: +)([^\s"'[{|>].*)$/;
/** Stands in for a colon in an unquoted text, which YAML would take for a key's. */
const COLON = '\uE000';

type Path = (string | number)[];

/** A document's YAML. Tools write it carelessly, so whatever can be made out of it counts. */
export class FrontMatter {
  /** The first line after it. */
  readonly end: number;
  readonly #document: Document;
  readonly #positions: Positions;

  constructor({ lines, hidden }: Outline) {
    this.end = hidden.lastIndexOf('the front matter') + 1;
    const source = lines
      .slice(0, Math.max(0, this.end - 1))
      .map((line) => line.replace(UNQUOTED, (_, key: string, text: string) => key + text.replaceAll(':', COLON)))
      .join('\n');
    this.#document = parseDocument(source, { schema: 'failsafe', uniqueKeys: false });
    this.#positions = new Positions(source);
  }

  text(...path: Path): string {
    const node = this.#document.getIn(path, true);
    return isScalar(node)
      ? String(node.value ?? '')
          .replaceAll(COLON, ':')
          .trim()
      : '';
  }

  /** The indexes of a list's entries. */
  entries(...path: Path): number[] {
    const node = this.#document.getIn(path, true);
    return isSeq(node) ? [...node.items.keys()] : [];
  }

  place(...path: Path): Pick<Mark, 'line' | 'column' | 'length'> | undefined {
    const node = this.#document.getIn(path, true);
    const [start, end] = (isNode(node) && node.range) || [];
    return start === undefined || end === undefined || start === end
      ? undefined
      : { ...this.#positions.of(start), length: end - start };
  }
}
