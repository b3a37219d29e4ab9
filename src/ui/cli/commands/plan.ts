import type { Overrides } from '../../../core/settings/settings.ts';
import { usageLine } from '../../../core/text/wording.ts';
import { checkPlan } from '../../../engine/queries/check.ts';
import { type DraftOutcome, draftPlan } from '../../../engine/sessions/draft.ts';
import { showDraftEvent } from '../display/draft.ts';
import { Keyboard } from '../display/keyboard.ts';
import { paint, plain, print, printJson } from '../display/output.ts';
import { readingLines } from '../display/reading.ts';
import { interruptionBySignals } from '../process.ts';

type Flags = Overrides & {
  todo?: boolean;
  out?: string;
  force?: boolean;
  json?: boolean;
  revise?: string;
  from?: string;
  questions?: boolean;
};

const EXIT_CODES: Partial<Record<DraftOutcome['state'], number>> = { written: 0, failed: 1, paused: 3 };

async function endingOf({ state, plan, message, usage }: DraftOutcome, test: string | undefined): Promise<string[]> {
  const cost = paint('dim', `Usage: ${usageLine(usage)}`);
  if (state === 'failed') return [paint('red', message ?? ''), cost];
  if (state !== 'written') return [paint('yellow', message ?? 'Interrupted.'), cost, 'Next: agentic-flow plan'];
  const quoted = /^[\w./-]+$/.test(plan) ? plan : `'${plan.replaceAll("'", "'\\''")}'`;
  return [
    readingLines(await checkPlan({ plan, test })).join('\n'),
    cost,
    plain(`Nothing has been run. Read ${plan}, change what you like, and then: agentic-flow run ${quoted}`),
  ];
}

export async function plan(
  goal: string | undefined,
  { todo, out, force, json, revise, from, questions, ...settings }: Flags,
): Promise<void> {
  const keyboard = new Keyboard(json ? undefined : '> ');
  const ask = async (question: string, signal: AbortSignal): Promise<string> => {
    print('', paint('bold', question), paint('dim', 'An empty line leaves it to the model.'));
    return (await keyboard.next(signal).finally(() => keyboard.release())) ?? '';
  };
  const outcome = await draftPlan({
    goal,
    todo,
    out,
    force,
    revise,
    from,
    ask: questions && keyboard.isInteractive ? ask : undefined,
    settings,
    signal: interruptionBySignals(),
    onStart({ plan, model, isResumed }) {
      if (!json)
        print(
          paint('bold', `${isResumed ? 'Going on with' : revise ? 'Revising' : 'Drafting'} ${plan}, with ${model}`),
        );
    },
    onEvent: (event) => showDraftEvent(event, json),
  });
  if (json) printJson({ type: 'draft.stopped', ...outcome });
  else print('', ...(await endingOf(outcome, settings.test)));
  if (outcome.state !== 'interrupted') process.exitCode = EXIT_CODES[outcome.state];
}
