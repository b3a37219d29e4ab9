import { badUsage } from '../../core/errors.ts';
import type { TaskContext } from '../../core/intent/context.ts';
import { didYouMean } from '../../core/text/similarity.ts';
import { list } from '../../core/text/wording.ts';
import { VERSION } from '../../engine/project/install.ts';
import { type ChartState, chartOf, statesUnder, transitionsFrom } from '../../engine/queries/chart.ts';
import { MACHINES } from '../../engine/queries/machines.ts';
import { findGuides, readGuide } from '../../engine/sessions/guide.ts';
import type { Layout } from '../../persistence/layout.ts';
import { insideProject } from './tool.ts';

export const GUIDE_PREFIX = 'guide:';
export const FINISHED = 'finished';

type Option = { id: string; label: string; tool: string };
type Checkpoint = { id: string; message: string; options: Option[] };
type Transition = { to: string; event: string; guard?: string };
export type Phase = {
  id: string;
  name: string;
  description: string;
  transitions: Transition[];
  checkpoints: Checkpoint[];
};
export type Workflow = {
  id: string;
  title: string;
  version: string;
  description: string;
  initialPhase: string;
  phases: Phase[];
};

const optionsOf = (tool: string, labels: Record<string, string>): Option[] =>
  Object.entries(labels).map(([id, label]) => ({ id, label, tool }));

const DECISIONS = optionsOf('answer_checkpoint', {
  retry: 'Give the task fresh attempts, with a hint',
  skip: 'Go on without the task',
  accept: "Record a person's word that the task is done",
  rewind: 'Take the task and all later ones back out',
});
const MOVES = optionsOf('send_stage_event', {
  NEXT: 'Go on',
  PREVIOUS: 'Go back',
  EXIT: 'Stop for now',
  HELP: 'Ask what is wanted',
});

/** How a client sends each of the events that come from a person. Which of them a state takes is the machine's to say. */
const SENDERS: Record<string, Option[]> = {
  RESUME: optionsOf('resume_run', { resume: 'Go on, once the cause is mended' }),
  DECIDE: DECISIONS,
  WITHDRAW: DECISIONS,
  SAY: MOVES,
  COMMAND: optionsOf('todo', { command: 'Give a todo command' }),
};

/** A state that waits for a person has a checkpoint. So has a region in which only one state does. */
function checkpointsOf(chart: ChartState, state: ChartState): Checkpoint[] {
  const inner = chart.isParallel ? state.states : [];
  const [waiting, ...others] = [state, ...inner].filter(({ tags }) => tags.includes('waitsForPerson'));
  if (!waiting || others.length > 0) return [];
  // A draft is resumed by the `plan` command, which no tool stands for.
  const options =
    chart.name === 'draft'
      ? optionsOf('', { plan: 'Run "agentic-flow plan" in a terminal' })
      : transitionsFrom(chart, waiting).flatMap(({ event, guard }) => (guard ? [] : (SENDERS[event] ?? [])));
  return [{ id: state.path, message: waiting.description, options: [...new Set(options)] }];
}

function phaseOf(chart: ChartState, state: ChartState): Phase {
  const { path: id, name, description, initial } = state;
  const transitions = [
    ...(initial ? [{ to: initial, event: 'initial' }] : []),
    ...transitionsFrom(chart, state).flatMap(({ target, event, guard }) =>
      target ? [{ to: target, event, guard }] : [],
    ),
  ];
  return { id, name, description, transitions, checkpoints: checkpointsOf(chart, state) };
}

function ofChart(chart: ChartState): Workflow {
  const { name: id, description, initial, states } = chart;
  // All regions of a parallel machine begin at once, and the first stands for them.
  const initialPhase = initial ?? states[0]?.path ?? '';
  const phases = statesUnder(chart).map((state) => phaseOf(chart, state));
  return { id, title: `The ${id} machine`, version: VERSION, description, initialPhase, phases };
}

function ofGuide(source: string, { task, description, stages }: TaskContext): Workflow {
  const idOf = (index: number): string => (index < stages.length ? String(index + 1) : FINISHED);
  const phases = stages.map(({ stage: name, description: message }, index): Phase => {
    const id = idOf(index);
    const back = index > 0 ? [{ to: idOf(index - 1), event: 'PREVIOUS' }] : [];
    const transitions = [{ to: idOf(index + 1), event: 'NEXT' }, ...back];
    return { id, name, description: message, transitions, checkpoints: [{ id, message, options: MOVES }] };
  });
  const end: Phase = {
    id: FINISHED,
    name: FINISHED,
    description: 'The last stage is done.',
    transitions: [],
    checkpoints: [],
  };
  return {
    id: GUIDE_PREFIX + source,
    title: task,
    version: VERSION,
    description,
    initialPhase: idOf(0),
    phases: [...phases, end],
  };
}

export async function findWorkflow(layout: Layout, id: string): Promise<Workflow> {
  const machine = MACHINES.get(id);
  if (machine) return ofChart(chartOf(machine));
  if (!id.startsWith(GUIDE_PREFIX))
    throw badUsage(`There is no workflow "${id}".${didYouMean(id, [...MACHINES.keys()])} list_workflows has them all.`);
  const source = insideProject(layout, id.slice(GUIDE_PREFIX.length));
  return ofGuide(source, await readGuide(layout, source));
}

/** A guide that has gone or become unreadable is left out. */
export async function allWorkflows(layout: Layout): Promise<Workflow[]> {
  const ids = [...MACHINES.keys(), ...(await findGuides(layout)).map((source) => GUIDE_PREFIX + source)];
  const found = await Promise.allSettled(ids.map((id) => findWorkflow(layout, id)));
  return found.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
}

/** A phase by its id, or else by its name. */
export const phaseIn = ({ phases }: Workflow, wanted: string): Phase | undefined =>
  phases.find(({ id }) => id === wanted) ?? phases.find(({ name }) => name === wanted);

export const noPhase = ({ id, phases }: Workflow, wanted: string): string =>
  `${id} has no phase "${wanted}". Its phases are ${list(
    phases.map((phase) => phase.id),
    40,
  )}.`;
