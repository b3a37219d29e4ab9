import { Buffer, isUtf8 } from 'node:buffer';

/** `latin1` stands for any one-byte encoding: it maps every byte to a character and back, and so loses nothing. */
type Encoding = 'utf8' | 'utf16le' | 'utf16be' | 'latin1';
export type DecodedText = { text: string; encoding: Encoding; hasBom: boolean };

const BOM = '\uFEFF';
const SNIFFED_BYTES = 8000;
const UTF16_MARKS: Record<string, Encoding> = { fffe: 'utf16le', feff: 'utf16be' };

export const NOT_TEXT = 'this is not a text file. Save it as UTF-8, or as UTF-16 with a byte order mark.';

/** Reads a text file such that `encode` gives the same bytes back. Binary data gives nothing. */
export function decode(bytes: Buffer): DecodedText | undefined {
  const marked = bytes.length % 2 === 0 ? UTF16_MARKS[bytes.toString('hex', 0, 2)] : undefined;
  const encoding = marked ?? (isUtf8(bytes) ? 'utf8' : 'latin1');
  const text = encoding === 'utf16be' ? Buffer.from(bytes).swap16().toString('utf16le') : bytes.toString(encoding);
  if (text.slice(0, SNIFFED_BYTES).includes('\0')) return undefined;
  const hasBom = text.startsWith(BOM);
  return { text: hasBom ? text.slice(1) : text, encoding, hasBom };
}

export function encode({ text, encoding, hasBom }: DecodedText): Buffer {
  const whole = hasBom ? BOM + text : text;
  return encoding === 'utf16be' ? Buffer.from(whole, 'utf16le').swap16() : Buffer.from(whole, encoding);
}

/** A file's text for reading only, with `\n` at the end of each line. */
export const plainText = (bytes: Buffer): string | undefined => decode(bytes)?.text.replace(/\r\n?/g, '\n');

/** The same for a file that must be text, such as one of settings. */
export function requiredText(bytes: Buffer): string {
  const text = plainText(bytes);
  if (text === undefined) throw new Error(NOT_TEXT);
  return text;
}
