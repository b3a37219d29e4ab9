import { z } from 'zod';
import { badUsage } from '../../core/errors.ts';
import { isSecretsFile } from '../../core/rules/paths.ts';
import type { Overrides } from '../../core/settings/settings.ts';
import { defaultSource, planSourceOf } from '../../engine/project/plan.ts';
import type { Layout } from '../../persistence/layout.ts';
import { lastSourceOf } from '../../persistence/views/meta.ts';
import { placeInProject } from '../../workspace/files/places.ts';

/** What the person who started the server has fixed. No client can change it, unless it `followsRoots`. */
export type ServerScope = {
  layout: Layout;
  /** Set if the server was started in no project and given none, so that each client's roots name it. */
  followsRoots?: boolean;
  /** The server's flags, which hold for every request to a model. */
  settings: Overrides;
  /** What Node is given to start the command, and the flags that each run gets. */
  program: string;
  runFlags: string[];
};

export type Tool = {
  description: string;
  isReadOnly: boolean;
  input: z.ZodObject;
  call: (args: unknown, scope: ServerScope, signal: AbortSignal) => Promise<object>;
};

/** An argument that a tool does not know is refused, so that nobody believes it to have been obeyed. */
export function tool<Shape extends z.ZodRawShape>(
  access: 'reads' | 'acts',
  description: string,
  shape: Shape,
  answer: (args: z.infer<z.ZodObject<Shape>>, scope: ServerScope, signal: AbortSignal) => object | Promise<object>,
): Tool {
  const input = z.strictObject(shape);
  return {
    description,
    isReadOnly: access === 'reads',
    input,
    call: async (args, scope, signal) => answer(input.parse(args), scope, signal),
  };
}

export const name = (description: string): z.ZodString => z.string().min(1).max(1000).describe(description);

/** Where a client's path really leads, if that is in the project and could be a plan or a guide. */
export function insideProject({ root }: Layout, given: string): string {
  const path = given.includes('\0') ? undefined : placeInProject(root, given);
  if (path === undefined) throw badUsage(`${given} is outside the project.`);
  if (isSecretsFile(path) || /(^|\/)\.git(\/|$)/i.test(path))
    throw badUsage(`${given} may hold secrets, so it is not read.`);
  return path;
}

/** The plan that a client names, or else the one that a command would take, held to the same rule. */
export function planIn(layout: Layout, given: string | undefined): string {
  const named = insideProject(layout, given ?? defaultSource(layout, lastSourceOf(layout)));
  // The plan in a folder may be a link.
  return insideProject(layout, planSourceOf(layout, named));
}
