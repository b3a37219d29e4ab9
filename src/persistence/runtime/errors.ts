/** A stored snapshot cannot be restored. The message says why not. */
export class UnrestorableError extends Error {
  override readonly name = 'UnrestorableError';
}
