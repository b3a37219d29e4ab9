import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { badSettings, messageOf } from '../../core/errors.ts';
import { requiredText } from '../../core/text/encoding.ts';
import { parseJson } from '../../core/text/json.ts';
import { type Model, NO_TOKENS } from './model.ts';

const Script = z.array(
  z.strictObject({
    /** 0 is the closing review. */
    task: z.int().min(0),
    attempt: z.int().min(1).optional(),
    role: z.enum(['author', 'reviewer', 'committer', 'judge']).default('author'),
    delayMs: z.number().min(0).max(3_600_000).optional(),
    text: z.string().optional(),
    calls: z.array(z.strictObject({ tool: z.string(), args: z.record(z.string(), z.unknown()) })).optional(),
  }),
);
type Script = z.infer<typeof Script>;

function readScript(path: string): Script {
  try {
    const script = parseJson(requiredText(readFileSync(path)), Script);
    if ('problem' in script) throw new Error(script.problem);
    return script.value;
  } catch (error) {
    throw badSettings(`The script ${path} cannot be played: ${messageOf(error)}`);
  }
}

/** Plays written replies. Which one is due follows from the request alone, so a script survives a crash as a model does. */
export function scriptedModel(path: string): Model {
  const byTask = new Map<number, Script>();
  for (const reply of readScript(path)) byTask.set(reply.task, [...(byTask.get(reply.task) ?? []), reply]);

  return async ({ position: { task, attempt, role = 'author', turn }, signal }) => {
    const repliesOf = (wanted: string): Script =>
      byTask.get(task)?.filter((one) => one.role === wanted && (one.attempt ?? attempt) === attempt) ?? [];
    // A script need play neither the closing review nor the judge, which then come to no verdict.
    if (role === 'judge' ? repliesOf(role).length === 0 : task === 0 && role === 'reviewer' && !byTask.has(0))
      return { stop: 'refusal', text: '', calls: [], raw: null, tokens: NO_TOKENS };
    // A script may end with its report, although the engine now has questions after one.
    const last = repliesOf(role).at(-1) ?? (role === 'committer' ? repliesOf('author').at(-1) : undefined);
    const reply = repliesOf(role)[turn] ?? (last?.calls?.length ? undefined : last);
    if (!reply) {
      const message = `The script has no reply ${turn + 1} for ${role === 'reviewer' || role === 'judge' ? `the ${role} of ` : ''}attempt ${attempt} at task ${task}. Add one to ${path}.`;
      return { failure: 'blocked', reason: { code: 'REQUEST_REJECTED', message } };
    }
    if (reply.delayMs) await sleep(reply.delayMs, undefined, { signal });
    const calls = (reply.calls ?? []).map(({ tool, args }, index) => ({
      id: `call_${turn}_${index}`,
      name: tool,
      // A diff is easier to write in JSON as a list of lines.
      arguments: JSON.stringify(Array.isArray(args.diff) ? { ...args, diff: args.diff.join('\n') } : args),
    }));
    // A model's empty reply would be asked for again, but a script's is meant as its report.
    const text =
      reply.text?.trim() || calls.length > 0 || role !== 'author'
        ? (reply.text ?? '')
        : '(The script gives no report.)';
    return { stop: 'finished', text, calls, raw: null, tokens: NO_TOKENS };
  };
}
