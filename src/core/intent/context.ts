import { z } from 'zod';
import { messageOf } from '../errors.ts';
import type { Parsed } from '../text/json.ts';

const REQUIRED = ['task', 'description', 'status', 'stages'] as const;
const NUMBERS = 'one two three four five six seven eight nine ten eleven twelve'.split(' ');
const ORDINALS = 'first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth'.split(' ');

const Stage = z.object({
  stage: z.string().trim().min(1),
  description: z.string().default(''),
  /** In seconds. Zero is no limit. */
  timeout: z.number().min(0).nullish(),
});

const TaskContext = z.object({
  task: z.string(),
  description: z.string(),
  status: z.string(),
  stages: z.array(Stage),
  /** A stage's name, or its number from 1. */
  current_stage: z.union([z.string(), z.number()]).nullish(),
});
export type TaskContext = z.infer<typeof TaskContext>;
export type TaskContextInput = z.input<typeof TaskContext>;

/** Checks a task context, given as a value or as JSON. */
export function parseContext(given: unknown): Parsed<TaskContext> {
  let value = given;
  try {
    if (typeof given === 'string') value = JSON.parse(given.replace(/^\uFEFF/, ''));
  } catch (error) {
    return { problem: `Invalid JSON format in task context: ${messageOf(error)}` };
  }
  const fields = z.record(z.string(), z.unknown()).safeParse(value).data;
  if (!fields) return { problem: 'Invalid JSON format in task context: it is not an object' };
  const missing = REQUIRED.find((field) => fields[field] === undefined || fields[field] === null);
  if (missing) return { problem: `Task context missing required field: ${missing}` };

  const { data: context, error } = TaskContext.safeParse(fields);
  const field = error?.issues[0]?.path[0];
  if (field === 'stages') return { problem: 'Invalid stage structure in task context' };
  if (!context) return { problem: `Task context has a field of the wrong type: ${String(field)}` };
  const isLost =
    (context.current_stage ?? '') !== '' && context.stages.length > 0 && statedStage(context) === undefined;
  return isLost ? { problem: `Task context has no such current_stage: ${context.current_stage}` } : { value: context };
}

/** The number of the stage that some words name: "2", "stage two", "the last step", or its own name. */
export function stageNamed(words: string, { stages }: Pick<TaskContext, 'stages'>): number | undefined {
  const plain = (text: string): string =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, ' ')
      .trim();
  const whole = plain(words);
  const bare = whole.replace(/^(the )?((stage|step|task|phase) (number )?)?| (stage|step|task|phase|one)$/g, '');
  const byName = [whole, bare].map((name) => stages.findIndex(({ stage }) => plain(stage) === name) + 1);
  const byNumber =
    Number(/^(\d+)(st|nd|rd|th)?$/.exec(bare)?.[1] ?? 0) || NUMBERS.indexOf(bare) + 1 || ORDINALS.indexOf(bare) + 1;
  const number = byName.find(Boolean) ?? (/^(last|final)$/.test(bare) ? stages.length : byNumber);
  return number >= 1 && number <= stages.length ? number : undefined;
}

export function statedStage({ current_stage: stated, stages }: TaskContext): number | undefined {
  if (typeof stated === 'number')
    return Number.isInteger(stated) && stated >= 1 && stated <= stages.length ? stated : undefined;
  return stages.findIndex(({ stage }) => stage === stated) + 1 || stageNamed(stated ?? '', { stages });
}

const AT_A_STAGE =
  /(?<!\b(?:not|look|looking|go|move|carry|continue|back|was|were|be|stop|start|restart) )\b(?:at|on|in|reached) (?=(\S+(?: \S+){0,5}))/gi;

/** Where the person is. What they say ("I am at stage 2") wins over the context. */
function currentStage(text: string, context: TaskContext): number | undefined {
  for (const { 1: following = '', index } of text.matchAll(AT_A_STAGE)) {
    const words = following.split(/[,.;!?]/)[0]?.split(' ') ?? [];
    const isAboutSelf = /(\bam|['’]m|['’]re|\bare|\bim|currently|still|now|stuck) $/i.test(text.slice(0, index));
    for (let length = words.length; length > 0; length--) {
      const phrase = words.slice(0, length).join(' ');
      const isStage =
        /\b(stage|step|task|phase)\b/i.test(phrase) || (isAboutSelf && /^\D/.test(phrase) && !NUMBERS.includes(phrase));
      const stage = isStage ? stageNamed(phrase, context) : undefined;
      if (stage) return stage;
    }
  }
  return statedStage(context);
}

/** A task, and the number of the stage that the person is at, as far as either is known. */
export type Situation = { context?: TaskContext; stage?: number };

export const situationOf = (text: string, context: TaskContext | undefined): Situation => ({
  context,
  stage: context && currentStage(text, context),
});
