import { createHash } from 'node:crypto';
import type { Opening } from '../../core/conversation/conversation.ts';
import type { Situation } from '../../core/intent/context.ts';
import type { Rules } from '../../core/intent/status.ts';
import { clip } from '../../core/text/printable.ts';
import { renderPrompt } from '../prompts.ts';

const STAGES_AROUND = 10;

function describe({ context, stage }: Situation): Record<string, unknown> | false {
  if (!context) return false;
  const { task, description, status, stages } = context;
  const position =
    [stage === 1 && 'first', stage === stages.length && 'last'].filter(Boolean).join(' and ') || 'middle';
  const first = Math.max(0, (stage ?? 1) - 1 - STAGES_AROUND);
  return {
    task: clip(task, 500),
    description: clip(description, 2000),
    status: clip(status, 100),
    stages: stages.slice(first, first + 2 * STAGES_AROUND + 1).map((one, index) => ({
      number: first + index + 1,
      stage: clip(one.stage, 200),
      description: clip(one.description, first + index + 1 === stage ? 2000 : 200),
    })),
    current: stage
      ? `${stage} of ${stages.length}, ${clip(stages[stage - 1]?.stage ?? '', 200)} (${position} stage)`
      : 'not known',
  };
}

/** The data goes in word for word, between tags that it cannot hold, since they are made of its own hash. */
export function classifierPrompt(model: string, text: string, situation: Situation, rules: Rules): Opening {
  const data = {
    text,
    context: describe(situation),
    rules: Object.entries(rules).map(([intent, phrases]) => ({ intent, phrases: clip(phrases.join('\n'), 2000) })),
  };
  const tag = createHash('sha256').update(JSON.stringify(data)).digest('hex').slice(0, 12);
  return {
    role: 'opening',
    model,
    system: renderPrompt('classifier-system'),
    tools: [],
    text: renderPrompt('classifier-input', { ...data, tag }),
  };
}
