import type { Question, Remark, StageInput, stagesEffects, steeringEffects } from '../../../machines/stages-setup.ts';
import type { TaskContext } from '../../core/intent/context.ts';
import { isStillAtWork } from '../../core/intent/offline/classify.ts';
import { skipIn } from '../../core/intent/offline/moves.ts';
import { oneLine } from '../../core/text/printable.ts';
import { progressOf } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import { startAfresh } from '../decision.ts';
import { namesOf } from '../shared/decisions.ts';
import type { Actor, RunScope, Steering } from '../shared/scope.ts';
import { hear, type InputScope, understand } from './input.ts';
import { answerFromRecord, describeTask, isKept, whatIsKept, whatIsNext } from './record.ts';

const inputScopeOf = ({ listener, classifier, secrets, store }: RunScope & Steering): InputScope => ({
  listener,
  classifier,
  secrets,
  log: (event) => store.journal.log(event),
});

function promptFor(store: Store, key: number, question: Question): string {
  const task = store.tasks.get(key);
  const { number } = task;
  const later = store.tasks.workedOnAfter(key);
  const questions: Record<Question, string> = {
    move: `Say "go on", "${isKept(task) ? 'undo that' : 'try again", "skip'}" or "stop", or ask about it.`,
    NEXT: `${whatIsNext(store)} Go on? (yes/no)`,
    PREVIOUS: `${isKept(task) ? `Take task ${number} back` : `Start task ${number} afresh`}${later.length > 0 ? `, with ${namesOf(store, later)}` : ''}? (yes/no)`,
    EXIT: 'Stop for now? (yes/no)',
    hint: `What should be different when task ${number} is done again? An empty line says nothing, and "skip" leaves the task out.`,
  };
  return questions[question];
}

export type OpenQuestion = { kind: Question; text: string };

/** What a run under `--step` waits to be told, if anything. */
export function openQuestion(store: Store): OpenQuestion | null {
  const { steered, question } = progressOf(store.journal);
  return steered === null ? null : { kind: question, text: promptFor(store, steered, question) };
}

/** The classifier is told of no task but this one, as a sub-agent is. */
function contextOf({ store, run }: RunScope, key: number): TaskContext {
  const { number, title, status } = store.tasks.get(key);
  return {
    task: run.title || run.source,
    description:
      'A program carries out a plan. The person reviews each task as it ends, and may go on, undo it, stop, or ask about it.',
    status: 'in progress',
    stages: [{ stage: oneLine(title), description: `Task ${number} is ${status}.` }],
    current_stage: 1,
  };
}

function aboutSkipping(store: Store, key: number): string {
  const task = store.tasks.get(key);
  const choice = isKept(task)
    ? 'Say "go on" to keep it. To leave it out, say "undo that", and "skip" once it is taken back.'
    : 'Say "skip" to go on without it, or "try again" or "stop".';
  return `Nothing has been skipped. ${whatIsKept(store, task)} What should happen to it? ${choice}`;
}

function wordsFor(store: Store, { stage, question, text, remark }: StageInput & { remark: Remark }): string {
  const asked = promptFor(store, stage, question);
  const skipping = question !== 'hint' && skipIn(text) ? aboutSkipping(store, stage) : undefined;
  switch (remark) {
    case 'finished':
      return whatIsKept(store, store.tasks.get(stage));
    case 'declined':
      return `Nothing has changed. ${asked}`;
    case 'EXIT':
      return 'Stopping here. The run keeps its place.';
    case 'HELP':
      return (
        answerFromRecord(store, stage, text)?.concat(
          question === 'hint' ? `\n${asked}` : skipping ? `\n${skipping}` : '',
        ) ??
        skipping ??
        `${asked} The record tells why it failed, what changed, what was tested, what it cost and what is left.`
      );
    case 'CARE':
      return `There is no hurry. Each task can be undone, and the run keeps its place for as long as you like. ${asked}`;
    case 'HELLO':
      return `Hello. Task ${store.tasks.get(stage).number} waits for your word. ${asked}`;
    case 'UNKNOWN':
      if (skipping) return skipping;
      if (question === 'hint') return `Nothing has been skipped, and that is not taken as a hint. ${asked}`;
      if (isStillAtWork(text)) return `The run waits for your word. ${asked}`;
      return (text.includes('?') && answerFromRecord(store, stage, text)) || `I did not understand that. ${asked}`;
    default:
      return asked;
  }
}

const setDeadline: Actor<typeof stagesEffects.setDeadline> = () => ({ deadlineMs: null });

const showStage: Actor<typeof stagesEffects.showStage, RunScope> = (
  { store, secrets },
  { stage: key, question },
  step,
) => {
  const task = store.tasks.get(key);
  const text = question === 'hint' ? 'It has been taken back.' : secrets.mask(describeTask(store, task));
  step.record(() => {
    store.journal.log({
      type: 'stage.shown',
      stage: task.number,
      stages: store.tasks.size(),
      title: task.title,
      text,
      deadlineMs: null,
    });
    store.journal.log({ type: 'stage.said', message: promptFor(store, key, question) });
  });
};

const listen: Actor<typeof stagesEffects.listen, RunScope & Steering> = (scope, input, step) =>
  hear(inputScopeOf(scope), input, step);

const interpret: Actor<typeof stagesEffects.interpret, RunScope & Steering> = async (scope, stageInput, step) => {
  const meaning = await understand(inputScopeOf(scope), stageInput, contextOf(scope, stageInput.stage), step);
  const skip = skipIn(stageInput.text);
  if (skip === 'asked' && !isKept(scope.store.tasks.get(stageInput.stage))) return { ...meaning, skip: 'granted' };
  // "Skip blank lines" may be a hint, "why was a test skipped?" is answered, and "drop that" may be an undo, which asks.
  const hasOtherUse = stageInput.question === 'hint' || meaning.status === 'HELP' || meaning.status === 'PREVIOUS';
  return skip === null || (skip === 'mentioned' && hasOtherUse) ? meaning : { ...meaning, skip: 'unclear' };
};

const reply: Actor<typeof stagesEffects.reply, RunScope> = ({ store, secrets }, input, step) => {
  const message = secrets.mask(wordsFor(store, input));
  step.record(() => store.journal.log({ type: 'stage.said', message }));
};

const checkRewind: Actor<typeof steeringEffects.checkRewind> = ({ store }, { stage }) => {
  const { status } = store.tasks.get(stage);
  return { kind: status === 'skipped' ? 'skipped' : status === 'pending' ? 'takenBack' : 'refused' };
};

const noteHint: Actor<typeof steeringEffects.noteHint> = ({ store }, { stage, text }, step) => {
  step.record(() => {
    startAfresh(store, stage, { hint: text });
    store.journal.log({ type: 'stage.said', message: 'The next attempt will be told that.' });
  });
};

export const steeringActors = { setDeadline, showStage, listen, interpret, reply, checkRewind, noteHint };
