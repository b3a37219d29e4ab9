import { AgenticFlowError, messageOf, systemCodeOf } from '../core/errors.ts';
import { UnrestorableError } from './runtime/errors.ts';

export const damaged = (cause: string): AgenticFlowError =>
  new AgenticFlowError(
    'STATE_DAMAGED',
    `.agentic/state.db is damaged or missing (${cause}). "agentic-flow resume" keeps what is left of it, and recovers the finished tasks from status.md and the commits.`,
    { cause },
  );

export const tooNew = (version: number, newest: number): AgenticFlowError =>
  new AgenticFlowError(
    'STATE_TOO_NEW',
    `The stored run has format ${version}, from a newer version of agentic-flow; this one reads up to ${newest}. Nothing was changed. Upgrade agentic-flow to go on with it.`,
  );

/** What is wrong with the store, if that is what an error, or the error behind it, is about. */
export function damageBehind(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  if (error instanceof AgenticFlowError && error.code === 'STATE_DAMAGED') return String(error.cause);
  if (error instanceof UnrestorableError) return error.message;
  const code = systemCodeOf(error) ?? '';
  const isDamage =
    /^SQLITE_(CORRUPT|NOTADB)/.test(code) || (code === 'SQLITE_ERROR' && /^no such (table|column)/.test(error.message));
  return isDamage ? messageOf(error) : damageBehind(error.cause);
}
