import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { AgenticFlowError, messageOf, systemCodeOf } from '../../core/errors/error.ts';
import type { Plan } from '../../core/plan/plan.ts';
import type { ReadingChoice } from '../../core/plan/read.ts';
import { type Layout, STATE_FOLDER, VIEW } from '../../persistence/layout.ts';
import { realPath } from '../../workspace/files/places.ts';

const MAX_PLAN_BYTES = 16 * 1024 * 1024;

/** How a plan's file is remembered: relative to the project if it is inside. */
export function sourceOf({ root }: Layout, path: string): string {
  const real = realPath(root, path) ?? resolve(root, path);
  return real.startsWith(`${root}/`) ? relative(root, real) : real;
}

/** The plan to use when none is named. `.agentic/plan.md` is the user's own only if no run has put its copy there. */
export function defaultSource({ root }: Layout, lastSource: string | undefined): string {
  const candidates = [lastSource, 'plan.md', lastSource === undefined ? join(STATE_FOLDER, VIEW.plan) : undefined];
  const source = candidates.find((path) => path !== undefined && existsSync(resolve(root, path)));
  if (source !== undefined) return source;
  throw new AgenticFlowError(
    'BAD_PLAN',
    'There is no plan.md in this folder. Write one, or name your plan: "agentic-flow run PLAN".',
  );
}

export function readPlanFile({ root }: Layout, source: string): Buffer {
  const path = resolve(root, source);
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error('it is not a file');
    if (stats.size > MAX_PLAN_BYTES) throw new Error(`it has ${stats.size} bytes, and the limit is ${MAX_PLAN_BYTES}`);
    return readFileSync(path);
  } catch (error) {
    const cause = systemCodeOf(error) === 'ENOENT' ? 'there is no such file' : messageOf(error);
    throw new AgenticFlowError('BAD_PLAN', `The plan ${source} cannot be read: ${cause}.`);
  }
}

/** The Markdown parser is loaded only here, since a resumed run with an unchanged plan has no use for it. */
export async function parsePlan(source: string, bytes: Buffer, choice?: ReadingChoice): Promise<Plan> {
  const { readPlan } = await import('../../core/plan/read.ts');
  try {
    return readPlan(bytes, choice);
  } catch (error) {
    throw error instanceof AgenticFlowError ? new AgenticFlowError('BAD_PLAN', `${source}: ${error.message}`) : error;
  }
}
