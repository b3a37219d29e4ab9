import type { Heard, Meaning, Question, StageInput } from '../../../machines/stages-setup.ts';
import { situationOf, type TaskContext } from '../../core/intent/context.ts';
import { assentIn } from '../../core/intent/offline/classify.ts';
import { isQuestion } from '../../core/intent/offline/clauses.ts';
import type { Secrets } from '../../core/rules/secrets.ts';
import { clip } from '../../core/text/printable.ts';
import { type Classifier, UNPARSEABLE } from '../../llm/classifier/classifier.ts';
import type { StageEvent } from '../../persistence/run/events.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import type { Listener } from '../shared/scope.ts';
import { sleepUntil } from '../shared/waits.ts';

const MAX_SAID_CHARS = 10_000;

/** What it takes to hear and understand a person, in a guide or in a run. */
export type InputScope = {
  listener: Listener | undefined;
  classifier: Classifier;
  secrets: Secrets;
  log: (event: StageEvent) => void;
};

async function nextLine({ listener, secrets }: InputScope, question: Question, signal: AbortSignal): Promise<Heard> {
  for (;;) {
    const line = (await listener?.(signal)) ?? null;
    if (line === null) return { kind: 'nobody' };
    if (line.trim() !== '' || question === 'hint')
      return { kind: 'heard', text: clip(secrets.mask(line.trim()), MAX_SAID_CHARS) };
  }
}

async function timeUp(deadlineMs: number, signal: AbortSignal): Promise<Heard> {
  await sleepUntil(deadlineMs, signal);
  return { kind: 'timeUp' };
}

export async function hear(
  ear: InputScope,
  { question, deadlineMs }: { question: Question; deadlineMs: number | null },
  step: Step,
): Promise<Heard> {
  if (deadlineMs === null) return nextLine(ear, question, step.signal);
  if (deadlineMs <= Date.now()) return { kind: 'timeUp' };
  const race = new AbortController();
  step.signal.addEventListener('abort', () => race.abort());
  return Promise.race([nextLine(ear, question, race.signal), timeUp(deadlineMs, race.signal)]).finally(() =>
    race.abort(),
  );
}

/** A person is never left unanswered for want of a model: the offline classifier stands in. */
export async function understand(
  { classifier, log }: InputScope,
  { question, text }: StageInput,
  context: TaskContext,
  step: Step,
): Promise<Meaning> {
  const isNoHint = question === 'hint' && /^(nothing|none|next|continue|go on|go back|-|)\W*$/i.test(text);
  const assent = question === 'move' ? null : isNoHint ? 'no' : (assentIn(text) ?? null);
  const situation = situationOf(text, context);
  const offline = classifier.withoutModel(text, situation);
  const asked =
    assent === null && question !== 'hint' ? await classifier.classify(text, context, step.signal) : offline;
  step.signal.throwIfAborted();
  const hasFailed = asked.status === 'ERROR' || asked.message === UNPARSEABLE;
  const isTooLong = classifier.isTooLong(text);
  const chosen = hasFailed && !isTooLong ? offline : asked;
  const status = chosen.status === 'ERROR' ? 'UNKNOWN' : chosen.status;
  step.record(() => {
    if (hasFailed)
      log({ type: 'warning', message: `${asked.message}.${isTooLong ? '' : ' The offline classifier stands in.'}` });
    log({ type: 'stage.heard', text, status });
  });
  return { status, assent, isQuestion: isQuestion(text), isTentative: classifier.isTentative(text, situation) };
}
