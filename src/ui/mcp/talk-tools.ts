import { z } from 'zod';
import { AgenticFlowError, badUsage } from '../../core/errors.ts';
import { commandsNamedIn } from '../../core/plan/mentions.ts';
import { oneLine } from '../../core/text/printable.ts';
import { namesACommand } from '../../core/todo/as-plan.ts';
import { understand } from '../../core/todo/understand.ts';
import { followUp, leaveNote, say } from '../../engine/control/steer.ts';
import { readConfig } from '../../engine/project/config.ts';
import { projectClassifier } from '../../engine/sessions/classify.ts';
import { guide, placesIn } from '../../engine/sessions/guide.ts';
import { TodoList } from '../../engine/sessions/todo.ts';
import { name, type ServerScope, type Tool, tool } from './tool.ts';
import { FINISHED, findWorkflow, GUIDE_PREFIX, phaseIn } from './workflows.ts';

const WORDS = { NEXT: 'next', PREVIOUS: 'go back', EXIT: 'stop', HELP: 'help' };

const messagesIn = (events: readonly object[]): unknown[] =>
  events.flatMap((event) => ('message' in event ? [event.message] : []));

async function inGuide(
  { layout, settings }: ServerScope,
  id: string,
  words: string | undefined,
  { event, restart }: { event?: string; restart?: boolean },
  signal: AbortSignal,
): Promise<object> {
  const workflow = await findWorkflow(layout, id);
  const source = workflow.id.slice(GUIDE_PREFIX.length);
  const placeNow = (): { stage: number; isFinished: boolean } | undefined =>
    placesIn(layout).find((place) => place.source === source);
  const [lines, events] = [words === undefined ? [] : [words], [] as object[]];
  // In a terminal a finished guide begins again. A client's stray event must not do that.
  if (restart || !placeNow()?.isFinished)
    await guide({
      cwd: layout.root,
      file: source,
      restart,
      classifier: projectClassifier(
        { cwd: layout.root, onWarning: () => {}, ...(event && { model: 'offline', rules: {} }) },
        settings,
      ),
      signal,
      listener: async () => lines.shift() ?? null,
      onStart: () => {},
      onEvent: (happening) => events.push(happening),
    });
  const { stage = 1, isFinished = false } = placeNow() ?? {};
  const { id: phase_id, name: title, description } = phaseIn(workflow, isFinished ? FINISHED : String(stage)) ?? {};
  return { phase_id, name: title, description, isFinished, messages: messagesIn(events) };
}

/** A follow-up is a task, an item becomes one under `run --todo`, and a task's commands are run. */
function assertNoCommand(text: string): void {
  if (commandsNamedIn(text).length > 0 || namesACommand(oneLine(text, text.length)))
    throw new AgenticFlowError(
      'NEEDS_A_PERSON',
      'A task from a client may not name a shell command, as a run could execute it. Reword it.',
    );
}

const said = z.string().trim().min(1).max(10_000);

function vet(command: string): void {
  const { intent, parameters } = understand({ raw: command, context: { session_id: '', task_count: 1 } });
  const content = 'content' in parameters ? parameters.content : null;
  if (content !== null && intent === 'EXPORT')
    throw badUsage('A client cannot export to a file. "export" alone gives the plan.');
  if (content !== null) assertNoCommand(content);
}

export const TALK_TOOLS: Record<string, Tool> = {
  send_stage_event: tool(
    'acts',
    "Passes a person's answer to a guided task, or to a run that waits after a task. With neither event nor text, it shows a guide's current stage.",
    {
      workflow_id: name('A guide from list_workflows, or "run"'),
      event: z.enum(['NEXT', 'PREVIOUS', 'EXIT', 'HELP']).optional(),
      text: said.optional().describe("The person's own words, instead of an event"),
      restart: z.boolean().optional().describe('Begins a guide again'),
    },
    async ({ workflow_id, text, ...how }, scope, signal) => {
      if (how.event && text) throw badUsage('Give an event or a text, but not both.');
      const words = how.event ? WORDS[how.event] : text;
      if (workflow_id.startsWith(GUIDE_PREFIX)) return inGuide(scope, workflow_id, words, how, signal);
      if (workflow_id !== 'run' && workflow_id !== 'stages')
        throw badUsage(`"${workflow_id}" has no stages. Name a guide, or "run".`);
      if (words === undefined) throw badUsage('A run needs an event or a text.');
      const { events, ...rest } = await say(words, { cwd: scope.layout.root });
      return { ...rest, messages: messagesIn(events) };
    },
  ),
  add_note: tool(
    'acts',
    "Leaves the person's words for the run's next attempt. Returns at once.",
    { text: said },
    ({ text }, { layout }) => leaveNote(text, { cwd: layout.root }, readConfig(layout).mcpMayAccept === true),
  ),
  follow_up: tool(
    'acts',
    'Adds one more task to the run, and starts none: resume_run follows, unless the run is live.',
    { text: said },
    ({ text }, { layout }) => {
      assertNoCommand(text);
      return followUp(text, { cwd: layout.root });
    },
  ),
  todo: tool(
    'acts',
    'Gives one command to the todo list: add TEXT, list, done ID, undone ID, edit ID TEXT, delete ID, undo, redo or export.',
    { command: z.string().max(20_000) },
    async ({ command }, { layout }) => {
      vet(command);
      const list = new TodoList({ cwd: layout.root });
      return (await list.send(command).finally(() => list.close())).response;
    },
  ),
};
