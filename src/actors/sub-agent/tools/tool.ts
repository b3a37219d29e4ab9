import type { z } from 'zod';
import type { AttemptKey } from '../../../../machines/shared/keys.ts';
import type { ToolOutcome } from '../../../../machines/sub-agent-setup.ts';
import type { ToolDefinition } from '../../../core/conversation/conversation.ts';
import { parseJson } from '../../../core/text/json.ts';
import { toolDefinition } from '../../../llm/prompts.ts';
import type { Step } from '../../../persistence/runtime/effects.ts';
import type { Denial } from '../../../workspace/files/access.ts';
import type { WorkspaceScope } from '../../shared/scope.ts';

/** `text` is for the model, `subject` for the log, and `outcome` for the machine. */
export type ToolAnswer = { text: string; subject?: string; isError?: boolean; outcome?: ToolOutcome };

/** All that a tool needs in order to look at the project. */
export type ReadScope = Pick<WorkspaceScope, 'root' | 'git' | 'access' | 'secrets'>;

export type ToolContext<Reach = WorkspaceScope> = { scope: Reach; key: AttemptKey; step: Step };
export type Tool<Reach = WorkspaceScope> = {
  name: string;
  schema: z.ZodType;
  call: (json: string, context: ToolContext<Reach>) => Promise<ToolAnswer>;
};

export const definitionsOf = (tools: readonly Tool<never>[]): ToolDefinition[] =>
  tools.map(({ name, schema }) => toolDefinition(name, schema));

export function refusal({ denied, why }: Denial): ToolAnswer {
  return {
    text: `Refused: ${why}`,
    isError: true,
    outcome: denied === 'refused' ? undefined : { kind: denied, detail: why },
  };
}

/** Makes a tool of a function that takes checked arguments. `subject` names the argument that says what a call is about. */
export function defineTool<Args, Reach = WorkspaceScope>(
  { name, schema, subject }: { name: string; schema: z.ZodType<Args>; subject: keyof Args },
  answer: (args: Args, context: ToolContext<Reach>) => ToolAnswer | Promise<ToolAnswer>,
): Tool<Reach> {
  const call: Tool<Reach>['call'] = async (json, context) => {
    const args = parseJson(json || '{}', schema);
    if ('problem' in args) return refusal({ denied: 'refused', why: `the arguments are wrong: ${args.problem}` });
    return { subject: String(args.value[subject]), ...(await answer(args.value, context)) };
  };
  return { name, schema, call };
}
