#!/usr/bin/env node
import { CommanderError } from 'commander';
import { AgenticFlowError, messageOf, systemCodeOf } from '../../core/errors.ts';
import { assertSupportedSystem } from '../../engine/project/install.ts';
import { printError } from './display/output.ts';
import { program } from './program.ts';

const STEP_FAILED = 1;
const NOTHING_STARTED = 2;

function exitCodeOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : NOTHING_STARTED;
  const isExpected = error instanceof AgenticFlowError || systemCodeOf(error) !== undefined;
  printError(
    isExpected || !(error instanceof Error) ? messageOf(error) : `This is a fault in agentic-flow.\n${error.stack}`,
  );
  return error instanceof AgenticFlowError && error.code === 'STEP_FAILED' ? STEP_FAILED : NOTHING_STARTED;
}

// A closed pipe, as after `| head`, is no reason to drop a night's run.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

try {
  assertSupportedSystem();
  await program().parseAsync();
} catch (error) {
  process.exitCode = exitCodeOf(error);
}
