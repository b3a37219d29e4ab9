/** A stored snapshot cannot be restored. The message says why not. */
export class UnrestorableError extends Error {
  override readonly name = 'UnrestorableError';
}

type DurableCode =
  | 'NOT_DURABLE'
  | 'MACHINE_CHANGED'
  | 'INSTANCE_HELD'
  | 'NO_INSTANCE'
  | 'NOT_RUNNING'
  | 'STEP_FAILED'
  | 'BAD_FILE'
  | 'BAD_USAGE';

/** Something that cannot be done durably. The message names the cause. */
export class DurableError extends Error {
  override readonly name = 'DurableError';
  readonly code: DurableCode;

  constructor(code: DurableCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
