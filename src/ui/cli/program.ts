import { Command, CommanderError, Option } from 'commander';
import type { Decision } from '../../../machines/shared/vocabulary.ts';
import { AgenticFlowError, messageOf, systemCodeOf } from '../../core/errors.ts';
import { printable } from '../../core/text/printable.ts';
import { assertSupportedSystem, VERSION } from '../../engine/project/install.ts';
import { printError } from './display/output.ts';
import {
  forgeOption,
  port,
  readingOption,
  sandboxOption,
  wholeNumber,
  withModel,
  withServiceFlags,
  withSettings,
  withStately,
  withTemporal,
  withTrust,
} from './options.ts';

/** Each command is loaded only when it is called, so that a quick one does not wait for the engine. */
export function program(): Command {
  const root = new Command('agentic-flow')
    .description('Runs a plan task by task through LLM sub-agents, tests and commits each, and resumes after a crash.')
    .version(VERSION)
    .exitOverride()
    .enablePositionalOptions()
    .configureOutput({ outputError: (text, write) => write(printable(text)) });

  withSettings(root.command('run'))
    .description('run a plan to its end')
    .argument('[plan]', "the plan's file or folder (default: the last run's, or plan.md)")
    .option('--todo', 'run the open items of the todo list, and tick each that completes')
    .option('--branch <name>', 'commit to a new branch')
    .option('--worktree', 'work on a new branch in a worktree, and leave this checkout alone')
    .option('--pr', 'the same, and then push the branch and open a pull request')
    .addOption(forgeOption())
    .option('--goal <text>', 'draft a plan for this, and run it')
    .option('--issue <n>', 'the same for an issue of origin, with --pr; the pull request closes it', wholeNumber)
    .option('--any-author', 'also take an issue whose author may not write to the repository')
    .option('--restart', 'archive an unfinished run and start afresh')
    .action(async (plan, flags) => (await import('./commands/run.ts')).run(plan, flags));

  withSettings(root.command('resume'))
    .description('go on from the step at which the run stopped')
    .action(async (flags) => (await import('./commands/run.ts')).resume(flags));

  withSettings(root.command('followup'))
    .description('add one more task to the run, and go on')
    .argument('<text...>', 'what is to be done')
    .action(async (words, flags) => (await import('./commands/run.ts')).followup(words, flags));

  withSettings(root.command('pr'))
    .description("push the run's commits, open or update its pull request, and deal with failed checks and reviews")
    .option('--watch', 'go on until it is merged or closed')
    .addOption(forgeOption())
    .action(async (flags) => (await import('./commands/run.ts')).pr(flags));

  root
    .command('report')
    .description("print the run as a pull request's description")
    .argument('[run]', 'the id of an archived run')
    .action(async (run) => (await import('./commands/look.ts')).report(run));

  root
    .command('runs')
    .description('list the current run and the archived ones')
    .option('--json', 'print JSON')
    .action(async (flags) => (await import('./commands/look.ts')).runs(flags));

  root
    .command('watch')
    .description('show a live run until it stops; Ctrl-C leaves it running')
    .option('--json', 'print events as JSON lines')
    .action(async (flags) => (await import('./commands/look.ts')).watch(flags));

  root
    .command('supervise', { hidden: true })
    .argument('<args...>')
    .passThroughOptions()
    .action(async (args) => (await import('./commands/supervise.ts')).supervise(args));

  root
    .command('note')
    .description('leave words for the next attempt')
    .argument('[text...]', 'something for its sub-agent to know')
    .option('--withdraw', 'take that note back, or with no text all of them')
    .action(async (words, flags) => (await import('./commands/steer.ts')).note(words, flags));

  root
    .command('status')
    .description('show how the run stands')
    .option('--json', 'print JSON')
    .action(async (flags) => (await import('./commands/look.ts')).status(flags));

  withTrust(root.command('check'))
    .description('show how a plan is read, and change nothing')
    .argument('[plan]', "the plan's file or folder")
    .option('--test <command>', 'the test command for every task')
    .addOption(readingOption())
    .option('-j, --jobs <n>', 'show the schedule for this many jobs', wholeNumber)
    .option('--model <provider/name>', 'estimate the cost with this model')
    .option('--json', 'print JSON')
    .action(async (plan, flags) => (await import('./commands/check.ts')).check(plan, flags));

  root
    .command('show')
    .description("show a task's attempts, diffs, test output and cost")
    .argument('<task>', 'its number or id')
    .action(async (task) => (await import('./commands/look.ts')).show(task));

  withServiceFlags(root.command('doctor'))
    .description('check git, the test command, the sandbox, the key and the model')
    .argument('[plan]', 'a plan whose test command is to be checked')
    .option('--pr', 'check the token for pull requests too')
    .addOption(forgeOption())
    .option('--json', 'print JSON')
    .action(async (plan, flags) => (await import('./commands/check.ts')).doctor(plan, flags));

  const decision = (kind: Decision['kind'], description: string): Command =>
    root
      .command(kind)
      .description(description)
      .argument('<task>', kind === 'rewind' ? 'its number or id' : 'its number or id, or several, as in "2,5-7"')
      .action(async (task, flags) => (await import('./commands/steer.ts')).decide({ ...flags, kind, task }));
  decision('retry', 'give a task fresh attempts')
    .option('--hint <text>', 'something for the sub-agent to know')
    .option('--no-hint', 'withdraw its hint');
  decision('skip', 'go on without a task');
  decision('accept', 'declare a task done')
    .option('--with-changes', 'commit the last change that its attempts have made')
    .option('--attempt <n>', 'commit the change of this attempt', wholeNumber);
  decision('rewind', 'take a task and all later ones back out, in a new commit')
    .option('--hint <text>', 'what should be different next time')
    .option('--alone', 'leave the later tasks as they are');

  root
    .command('pause')
    .description('have the live run stop after its current task')
    .option('--cancel', 'take back a pause that has not come yet')
    .action(async (flags) => (await import('./commands/steer.ts')).pause(flags));

  root
    .command('stop')
    .description('interrupt the live run, or the watch on its pull request, as Ctrl-C would')
    .action(async () => (await import('./commands/steer.ts')).stop());

  root
    .command('say')
    .description('answer a run that waits under --step')
    .argument('<text...>', 'such as "go on", "undo that" or "why did it fail?"')
    .action(async (words) => (await import('./commands/steer.ts')).say(words));

  withModel(root.command('classify'))
    .description('say what a text means: NEXT, PREVIOUS, EXIT, HELP, CARE, HELLO or UNKNOWN')
    .argument('[text...]', "a person's words")
    .option('--context <file>', 'the task and its stages, as JSON')
    .option('--lines', 'classify each line of standard input')
    .action(async (words, flags) => (await import('./commands/stages.ts')).classify(words, flags));

  withStately(withModel(root.command('guide')))
    .description('walk through the stages of a task, in plain words')
    .argument('<file>', 'a task as JSON, or any plan')
    .option('--restart', 'begin again at the first stage')
    .option('--json', 'print events as JSON lines')
    .action(async (file, flags) => (await import('./commands/stages.ts')).guide(file, flags));

  withStately(root.command('todo'))
    .description('keep a todo list: at a prompt, from a pipe, or one command at a time')
    .argument('[command...]', 'such as "add buy milk", "list" or "help"')
    .option('--json', 'answer each command with a JSON line')
    .option('--memory', 'keep the list only until this process ends')
    .passThroughOptions()
    .action(async (words, flags) => (await import('./commands/todo.ts')).todo(words, flags));

  withModel(root.command('plan'))
    .description('draft a plan for a goal, and run nothing')
    .argument('[goal]', 'in quotes, or a file that holds it (default: go on with the unfinished draft)')
    .option('--todo', 'take the open items of the todo list as the goal')
    .option('--from <file>', 'rewrite this document as a plan, and keep what is done')
    .option('--revise <text>', 'rework the plan that is there, as this says')
    .option('--no-questions', 'ask nothing first, even in a terminal')
    .option('-o, --out <file>', 'where the plan goes (default: plan.md)')
    .option('--force', 'replace that file')
    .option('--test <command>', 'the test command for every task (default: detected)')
    .option('--max-attempts <n>', 'drafts allowed until one passes the check (default: 3)', wholeNumber)
    .option('--json', 'print events as JSON lines')
    .action(async (goal, flags) => (await import('./commands/plan.ts')).plan(goal, flags));

  root
    .command('inspect')
    .description('serve a page that shows the run and its machines')
    .argument('[run]', 'the id of an archived run')
    .option('--port <n>', 'the port on 127.0.0.1 (default: any free one)', port)
    .action(async (run, flags) => (await import('./commands/inspect.ts')).inspect({ ...flags, run }));

  root
    .command('graph')
    .description("print a machine's statechart")
    .argument('<machine>', 'such as run, task, sub-agent, stages or todo')
    .addOption(new Option('--format <format>', 'how to write it').choices(['svg', 'mermaid', 'json']).default('svg'))
    .action(async (name, flags) => (await import('./commands/inspect.ts')).graph(name, flags));

  withServiceFlags(root.command('mcp'))
    .description('serve the workflows to other agents over MCP, on standard input and output')
    .option('--http', 'serve on 127.0.0.1 instead, and print the URL')
    .option('--port <n>', 'the port for --http (default: any free one)', port)
    .option(
      '--project <folder>',
      "the project's folder (default: the current one, or outside a project the client's root)",
    )
    .action(async (flags) => (await import('./commands/serve.ts')).mcp(flags));

  const repeated = (text: string, earlier: string[] = []): string[] => [...earlier, text];
  withTemporal(root.command('worker'), "the Temporal server's host and port (default: TEMPORAL_ADDRESS)")
    .description('run the tests of other machines that pass --temporal')
    .requiredOption('--repo <url>', 'a git remote to serve; may be repeated', repeated)
    .option('--slots <n>', 'commands that may run at once', wholeNumber, 1)
    .option('--dir <folder>', 'where its clones are kept (default: under ~/.local/state/agentic-flow)')
    .option('--name <name>', "what runs call it (default: this machine's name, and the folder's)")
    .addOption(sandboxOption('on'))
    .option('--sandbox-readable <path>', 'a further path that commands may read; may be repeated', repeated)
    .option('--sandbox-writable <path>', 'a further path that commands may write; may be repeated', repeated)
    .action(async (flags) => (await import('./commands/serve.ts')).worker(flags));

  return root;
}

const STEP_FAILED = 1;
const NOTHING_STARTED = 2;

function exitCodeOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : NOTHING_STARTED;
  const isExpected = error instanceof AgenticFlowError || systemCodeOf(error) !== undefined;
  printError(
    isExpected || !(error instanceof Error) ? messageOf(error) : `This is a fault in agentic-flow.\n${error.stack}`,
  );
  return error instanceof AgenticFlowError && error.code === 'STEP_FAILED' ? STEP_FAILED : NOTHING_STARTED;
}

/** Carries out a command line, and sets the exit code. */
export async function main(args: string[]): Promise<void> {
  try {
    assertSupportedSystem();
    await program().parseAsync(args, { from: 'user' });
  } catch (error) {
    const code = exitCodeOf(error);
    // A signal may have set its own.
    process.exitCode ??= code;
  }
}
