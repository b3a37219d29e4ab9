import { Buffer, isUtf8 } from 'node:buffer';

/** `latin1` stands for any one-byte encoding: it maps every byte to a character and back, and so loses nothing. */
type Encoding = 'utf8' | 'utf16le' | 'utf16be' | 'latin1';
export type DecodedText = { text: string; encoding: Encoding; hasBom: boolean };

const BOM = '\uFEFF';
const SNIFFED_BYTES = 8000;

function sniffUtf16(bytes: Buffer): Encoding | undefined {
  if (bytes.length < 2 || bytes.length % 2 !== 0) return undefined;
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf16le';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf16be';
  // Without a mark, UTF-16 gives itself away by a zero beside each ASCII character, always on the same side.
  const head = bytes.subarray(0, SNIFFED_BYTES);
  const zerosAt = (side: number): number => head.filter((byte, index) => byte === 0 && index % 2 === side).length;
  const [even, odd] = head.includes(0) ? [zerosAt(0), zerosAt(1)] : [0, 0];
  if (Math.max(even, odd) * 8 < head.length || Math.min(even, odd) * 10 > Math.max(even, odd)) return undefined;
  return odd > even ? 'utf16le' : 'utf16be';
}

/** Reads a text file however it was saved, such that `encode` gives the same bytes back. Binary data gives nothing. */
export function decode(bytes: Buffer): DecodedText | undefined {
  const encoding = sniffUtf16(bytes) ?? (isUtf8(bytes) ? 'utf8' : 'latin1');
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
