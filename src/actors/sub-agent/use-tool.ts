import type { subAgentEffects } from '../../../machines/sub-agent.ts';
import { oneLine } from '../../text/printable.ts';
import { type Actor, inAttempt } from '../scope.ts';
import { applyPatch } from '../tools/apply-patch.ts';
import { readFile } from '../tools/read-file.ts';
import { runTests } from '../tools/run-tests.ts';
import { searchFiles } from '../tools/search-files.ts';
import { refusal, type Tool } from '../tools/tool.ts';

const TOOLS = new Map<string, Tool>([
  ['read_file', readFile],
  ['search_files', searchFiles],
  ['apply_patch', applyPatch],
  ['run_tests', runTests],
]);

export const useTool: Actor<typeof subAgentEffects.useTool> = async (scope, key, step) => {
  const { store, secrets } = scope;
  const call = store.messages.get(key).messages.findLast((message) => message.role === 'reply')?.calls[key.call];
  if (!call) throw new Error(`The last reply has no call ${key.call}`);
  const answer =
    (await TOOLS.get(call.name)?.(call.arguments, { scope, key, step })) ??
    refusal({ denied: 'refused', why: `there is no such tool. The tools are ${[...TOOLS.keys()].join(', ')}.` });
  const { text, subject = '', isError = false, outcome = { kind: 'answered' } } = answer;
  // A call that waits for the user or for set-up is not answered yet: it is made again.
  if (outcome.kind === 'blocked' || outcome.kind === 'advanced' || outcome.kind === 'disturbed') return outcome;

  step.record(() => {
    store.messages.add(key, { role: 'result', callId: call.id, text: secrets.mask(text).toWellFormed(), isError });
    store.journal.log({
      type: 'tool.used',
      ...inAttempt(store, key),
      tool: oneLine(call.name, 40),
      subject: oneLine(subject),
      isRefused: isError,
    });
  });
  return 'detail' in outcome ? { ...outcome, detail: oneLine(outcome.detail, 500) } : outcome;
};
