import { z } from 'zod';
import type { Overrides } from '../../core/settings/settings.ts';
import type { Layout } from '../../persistence/layout.ts';

/** What the person who started the server has fixed. No client can change it. */
export type ServerScope = {
  layout: Layout;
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
