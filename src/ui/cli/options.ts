import { type Command, InvalidArgumentError, Option } from 'commander';

export function wholeNumber(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number, 1 or more.');
}

function aboveZero(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('It must be a number above 0.');
}

export function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('It must be a whole number up to 65535.');
}

export const withStately = (command: Command): Command =>
  command
    .option('--stately', "stream the machines to Stately's hosted inspector")
    .option('--stately-url <url>', 'the same, to another page that speaks its protocol');

/** For each command that reads config.json. The flag is spent before the action, which takes the others as settings. */
export const withTrust = (command: Command): Command =>
  command
    .option('--trust', 'approve the settings of a committed config.json that reach outside the sandbox')
    .hook('preAction', async () => {
      const flags = command.opts();
      await (await import('./approval.ts')).requireTrust(flags);
      delete flags.trust;
    });

export const withModel = (command: Command): Command =>
  withTrust(command)
    .option(
      '--model <provider/name>',
      'anthropic, openai, openrouter, gemini, azure, bedrock, vertex, ollama, openai-compatible or scripted',
    )
    .option('--effort <level>', "how hard the model or the agent thinks, such as low or high (default: the provider's)")
    .option('--env-file <path>', 'take keys from this file too')
    .option('--base-url <url>', "the provider's address")
    .option('--model-timeout <seconds>', 'silence allowed from a model or an agent', aboveZero);

export const sandboxOption = (fallback: string): Option =>
  new Option(
    '--sandbox <mode>',
    `auto takes the best sandbox here, and on demands bubblewrap (default: ${fallback})`,
  ).choices(['auto', 'on', 'off']);

export const forgeOption = (): Option =>
  new Option('--forge <kind>', 'what origin is, if its host does not say; Forgejo counts as gitea').choices([
    'github',
    'gitea',
  ]);

export const readingOption = (): Option =>
  new Option('--reading <name>', 'which parts of the plan are its tasks, as "check" lists them');

export const withTemporal = (command: Command, purpose: string): Command =>
  command
    .option('--temporal <address>', purpose)
    .option('--namespace <name>', "Temporal's namespace (default: TEMPORAL_NAMESPACE, or default)")
    .option('--task-queue <name>', 'its task queue (default: TEMPORAL_TASK_QUEUE, or agentic-flow)');

export const withServiceFlags = (command: Command): Command =>
  withModel(command)
    .option('--agent <name>', 'hand each attempt to claude, codex, gemini, opencode, or an agent from the settings')
    .option('--agent-model <name>', "the agent's model (default: its own choice)")
    .option('--agent-mode <mode>', "the agent's permission mode (default: one in which it asks)")
    .option('--agent-command <command>', 'hand it to this program, with the prompt on standard input')
    .option('--test <command>', "the test command for every task (default: the plan's, or detected)")
    .option('--test-timeout <seconds>', 'time allowed for a command (default: 600)', aboveZero)
    .addOption(sandboxOption('auto'));

/** The ten flags that most people need, in the order in which they meet them. */
const COMMON = ['model', 'agent', 'test', 'detach', 'budget-usd', 'worktree', 'pr', 'jobs', 'review', 'only'];

/** Has the help of a command with no subcommands lead with those. */
const withCommonFlagsFirst = (command: Command): Command =>
  command.configureHelp({
    groupItems<Item extends Command | Option>(_: Item[], visible: Item[]): Map<string, Item[]> {
      const common = COMMON.flatMap((name) => visible.filter((item) => item.name() === name));
      return new Map([
        ['Common options:', common],
        ['Other options:', visible.filter((item) => !common.includes(item))],
      ]);
    },
  });

export const withSettings = (command: Command): Command =>
  withTemporal(
    withStately(withServiceFlags(withCommonFlagsFirst(command))),
    'run the tests on workers, through this Temporal server; or off',
  )
    .option('--remote <name>', 'the git remote through which workers get the code; --temporal needs it')
    .addOption(
      new Option(
        '--workspace <mode>',
        'in-place runs the tests in your checkout (default: auto, which runs them in a copy)',
      ).choices(['auto', 'isolated', 'in-place']),
    )
    .addOption(
      new Option(
        '--commands <mode>',
        'any gives sub-agents a shell, and listed does not (default: auto, which is any in the sandbox)',
      ).choices(['auto', 'any', 'listed']),
    )
    .option('--quick-test <command>', 'gate each task on this, and run the whole suite at the end of each phase')
    .option('--max-attempts <n>', 'attempts per task (default: 3)', wholeNumber)
    .option(
      '--retry-models <models>',
      'models for the second attempt and later ones, with commas between; each may end in @EFFORT',
      (text) => text.split(','),
    )
    .option('-j, --jobs <n>', 'tasks that may run at once (default: 1)', wholeNumber)
    .option('--keep-going', 'after a failed task, carry on with those that do not depend on it')
    .option('--budget-tokens <n>', 'pause once the run has used this many tokens', wholeNumber)
    .option('--budget-usd <x>', 'pause once the run has cost this many dollars', aboveZero)
    .option('--time-limit <seconds>', 'pause once the run has been at work for this long', aboveZero)
    .option('--require-proof', 'leave a task for you to accept if no test fails without its change')
    .option(
      '--review [mode]',
      'have each passing change, and at the end the whole branch, reviewed: fix (the default), report or off',
    )
    .option('--review-model <provider/name>', "the model of the reviewer and the judge (default: the run's)")
    .option('--notify-command <command>', 'run this when the run stops, with JSON on its standard input')
    .option('--notify-url <url>', 'post that JSON here')
    .addOption(readingOption())
    .option('--only <tasks>', 'run only these: numbers, ids, ranges or phases, as in "2,5-7" or "Phase 2"')
    .option('--step', 'after each task, show it and ask what is next')
    .option('--no-step', 'stop asking')
    .option('--tick', 'write done marks into the plan')
    .option('--no-commit', 'leave git alone')
    .option('-d, --detach', 'go on in the background, and resume by itself after a crash')
    .option('-y, --yes', 'do not ask before starting')
    .option('--json', 'print events as JSON lines');
