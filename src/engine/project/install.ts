import { createRequire } from 'node:module';
import { AgenticFlowError } from '../../core/errors.ts';

export const VERSION: string = createRequire(import.meta.url)('#package.json').version;

export function assertSupportedSystem(): void {
  if (process.platform !== 'win32') return;
  throw new AgenticFlowError(
    'BAD_INSTALL',
    'agentic-flow needs a POSIX shell and process groups, which Windows lacks. Use WSL, and install it there.',
  );
}
