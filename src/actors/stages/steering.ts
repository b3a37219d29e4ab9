import type { Question, Remark, StageInput, stagesEffects, steeringEffects } from '../../../machines/stages-setup.ts';
import type { TaskContext } from '../../core/intent/context.ts';
import { oneLine } from '../../core/text/printable.ts';
import { count } from '../../core/text/wording.ts';
import { progressOf } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import { startAfresh } from '../decision/record-decision.ts';
import type { Actor, RunScope, Steering } from '../shared/scope.ts';
import { hear, type InputScope, understand } from './input.ts';
import { answerFromRecord, describeTask, whatIsNext } from './record.ts';

const inputScopeOf = ({ listener, classifier, secrets, store }: RunScope & Steering): InputScope => ({
  listener,
  classifier,
  secrets,
  log: (event) => store.journal.log(event),
});

function questionOf(store: Store, key: number, question: Question): string {
  const { number, status } = store.tasks.get(key);
  const later = store.tasks.workedOnAfter(key).length;
  const isKept = status === 'completed' || status === 'provisional';
  const questions: Record<Question, string> = {
    move: `Say "go on", "${isKept ? 'undo that' : 'try again'}" or "stop", or ask about it.`,
    NEXT: `${whatIsNext(store)} Go on? (yes/no)`,
    PREVIOUS: `${isKept ? `Take task ${number} back` : `Start task ${number} afresh`}${later > 0 ? `, with ${count(later, 'later task')}` : ''}? (yes/no)`,
    EXIT: 'Stop for now? (yes/no)',
    hint: `What should be different when task ${number} is done again? An empty line says nothing.`,
  };
  return questions[question];
}

export type OpenQuestion = { kind: Question; text: string };

/** What a run under `--step` waits to be told, if anything. */
export function openQuestion(store: Store): OpenQuestion | null {
  const { steered, question } = progressOf(store.journal);
  return steered === null ? null : { kind: question, text: questionOf(store, steered, question) };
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

function wordsFor(store: Store, { stage, question, text, remark }: StageInput & { remark: Remark }): string {
  const asked = questionOf(store, stage, question);
  switch (remark) {
    case 'declined':
      return `Nothing has changed. ${asked}`;
    case 'EXIT':
      return 'Stopping here. The run keeps its place.';
    case 'HELP':
      return (
        answerFromRecord(store, stage, text)?.concat(question === 'hint' ? `\n${asked}` : '') ??
        `${asked} The record tells why it failed, what changed, what was tested, what it cost and what is left.`
      );
    case 'CARE':
      return `There is no hurry. Each task can be undone, and the run keeps its place for as long as you like. ${asked}`;
    case 'HELLO':
      return `Hello. Task ${store.tasks.get(stage).number} waits for your word. ${asked}`;
    case 'UNKNOWN':
      return (text.includes('?') && answerFromRecord(store, stage, text)) || `I did not understand that. ${asked}`;
    default:
      return asked;
  }
}

export const setDeadline: Actor<typeof stagesEffects.setDeadline> = () => ({ deadlineMs: null });

export const showStage: Actor<typeof stagesEffects.showStage, RunScope> = (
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
    store.journal.log({ type: 'stage.said', message: questionOf(store, key, question) });
  });
};

export const listen: Actor<typeof stagesEffects.listen, RunScope & Steering> = (scope, input, step) =>
  hear(inputScopeOf(scope), input, step);

export const interpret: Actor<typeof stagesEffects.interpret, RunScope & Steering> = (scope, stageInput, step) =>
  understand(inputScopeOf(scope), stageInput, contextOf(scope, stageInput.stage), step);

export const reply: Actor<typeof stagesEffects.reply, RunScope> = ({ store, secrets }, input, step) => {
  const message = secrets.mask(wordsFor(store, input));
  step.record(() => store.journal.log({ type: 'stage.said', message }));
};

export const checkRewind: Actor<typeof steeringEffects.checkRewind> = ({ store }, { stage }) => ({
  kind: store.tasks.get(stage).status === 'pending' ? 'takenBack' : 'refused',
});

export const noteHint: Actor<typeof steeringEffects.noteHint> = ({ store }, { stage, text }, step) => {
  step.record(() => {
    startAfresh(store, stage, { hint: text });
    store.journal.log({ type: 'stage.said', message: 'The next attempt will be told that.' });
  });
};
