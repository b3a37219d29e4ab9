export const ERROR_CODES = [
  'BAD_USAGE',
  'BAD_PLAN',
  'BAD_SETTINGS',
  'BAD_INSTALL',
  'NO_KEY',
  'NO_SANDBOX',
  'NO_RUN',
  'RUN_IS_LIVE',
  'RUN_UNFINISHED',
  'DECISION_REFUSED',
  'GIT_NOT_READY',
  'FORGE_NOT_READY',
  'STATE_DAMAGED',
  'STATE_TOO_NEW',
  'STATE_UNWRITABLE',
  'STEP_FAILED',
  'NOT_STARTED',
  'NEEDS_A_PERSON',
] as const;
type ErrorCode = (typeof ERROR_CODES)[number];

/** A problem that the user can mend. The message names the cause and says what to do next. */
export class AgenticFlowError extends Error {
  override readonly name = 'AgenticFlowError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export const badUsage = (message: string): AgenticFlowError => new AgenticFlowError('BAD_USAGE', message);
export const badSettings = (message: string): AgenticFlowError => new AgenticFlowError('BAD_SETTINGS', message);

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The code of an error from the system or from SQLite, such as `ENOENT`. */
export const systemCodeOf = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error && typeof error.code === 'string' && /^(E[A-Z]+$|SQLITE_)/.test(error.code)
    ? error.code
    : undefined;
