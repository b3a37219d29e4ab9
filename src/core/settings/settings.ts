import { z } from 'zod';
import { badSettings } from '../errors.ts';
import { describeIssue } from '../text/json.ts';
import { oneLine } from '../text/printable.ts';
import { didYouMean } from '../text/similarity.ts';

const WEEK_SECONDS = 7 * 24 * 3600;
const seconds = z.number().positive().max(WEEK_SECONDS);
const text = z.string().trim().min(1, 'must not be empty');

const texts = z.array(text).max(1000);

const host = text.refine(
  (entry) => /^([\w.-]+|\[[\da-f:]+\])(:\d+)?$/i.test(entry) && URL.canParse(`http://${entry}`),
  'must be HOST or HOST:PORT, as in localhost:5432',
);

export const SetupChoice = z.union([
  text,
  z.strictObject({ run: text, when: texts.optional(), writes: texts.optional() }),
]);
export type SetupChoice = z.infer<typeof SetupChoice>;

/** How a setting names a variable of the environment. */
export const VARIABLE = /\$\{(\w+)\}/g;
const SECRET_FIELD = /auth|(^|[_-])(api)?(key|token)$|secret|passw|cookie|credential/i;

/** Settings are stored and often committed, so a field that is named like a secret has to take it from the environment. */
const withoutSecrets = <Value extends z.ZodType>(name: z.ZodString, value: Value) =>
  z.record(name, value).superRefine((fields, context) => {
    JSON.stringify(fields, (key, text: unknown) => {
      if (SECRET_FIELD.test(key) && !/cache/i.test(key) && typeof text === 'string' && text.search(VARIABLE) < 0)
        context.addIssue({
          code: 'custom',
          message: `"${key}" would be stored, so write \${NAME} for its secret, and set that variable`,
        });
      return text;
    });
  });

const EFFORT_SUFFIX = /@(none|minimal|low|medium|high|xhigh|max|ultra)$/;

/** A model's name may end in an effort of its own, as in `openai/gpt-5@high`. */
export const splitEffort = (choice: string): { model: string; effort?: string } => ({
  model: choice.replace(EFFORT_SUFFIX, ''),
  effort: EFFORT_SUFFIX.exec(choice)?.[1],
});

const usd = z.number().min(0);
/** In dollars for a million tokens. */
const Price = z.strictObject({ input: usd, output: usd, cacheRead: usd.optional(), cacheWrite: usd.optional() });

/** A program that speaks the Agent Client Protocol on its standard input and output. */
const AcpCommand = z.strictObject({
  command: text,
  args: z.array(z.string()).max(1000).optional(),
  env: z.record(z.string(), z.string()).optional(),
});
export type AcpCommand = z.infer<typeof AcpCommand>;

/** The kinds of tool that the protocol knows. */
const ToolKind = z.enum([
  'read',
  'edit',
  'delete',
  'move',
  'search',
  'execute',
  'think',
  'fetch',
  'switch_mode',
  'other',
]);

const Overrides = z
  .strictObject({
    model: text,
    retryModels: z.array(text).max(10),
    effort: z.string().regex(/^[a-z][\w-]*$/i, 'must be a word such as low, medium or high'),
    maxOutputTokens: z.int().min(1),
    conversationTokens: z.int().min(1000),
    cache: z.enum(['auto', '5m', '1h', 'off']),
    headers: withoutSecrets(z.string().regex(/^[\w-]+$/), z.string()),
    body: withoutSecrets(z.string(), z.json()),
    envFile: text,
    agent: text,
    agentModel: text,
    agentMode: text,
    agentCommand: text,
    agents: z.record(z.string(), AcpCommand),
    agentDenies: z.array(ToolKind),
    agentTimeout: seconds,
    baseUrl: text,
    allowInsecureHttp: z.boolean(),
    test: text,
    quickTest: text,
    checks: texts,
    setup: z.array(SetupChoice).max(100),
    knownFailures: texts,
    junitReports: texts,
    strictTests: z.boolean(),
    requireProof: z.boolean(),
    review: z.enum(['off', 'report', 'fix']),
    reviewModel: text,
    reviewFixes: z.int().min(0).max(10),
    workspace: z.enum(['auto', 'isolated', 'in-place']),
    commands: z.enum(['auto', 'any', 'listed']),
    notSecrets: texts,
    serialTests: z.boolean(),
    sandbox: z.enum(['auto', 'on', 'off']),
    sandboxWritable: texts,
    sandboxReadable: texts,
    network: z.union([z.boolean(), z.literal('auto'), z.array(host).max(100)]),
    maxAttempts: z.int().min(1).max(100),
    maxTurns: z.int().min(1).max(1000),
    jobs: z.int().min(1).max(64),
    temporal: text,
    namespace: text,
    taskQueue: text,
    remote: text,
    keepGoing: z.boolean(),
    budgetTokens: z.int().min(0),
    budgetUsd: usd,
    timeLimit: seconds,
    prices: z.record(z.string(), Price),
    notifyCommand: text,
    notifyUrl: text,
    modelTimeout: seconds,
    testTimeout: seconds,
    outageTimeout: seconds,
    contextTokens: z.int().min(1000),
    foundTokens: z.int().min(0),
    commit: z.boolean(),
    commitSubject: text,
    branch: text,
    worktree: z.boolean(),
    pr: z.boolean(),
    forge: z.enum(['github', 'gitea']),
    reading: text,
    tick: z.boolean(),
    step: z.boolean(),
    /** Checked by the classifier, for which a mistake is a warning. */
    classifier: z.unknown(),
    strictFiles: z.boolean(),
    passEnv: z.array(text),
    mcpMayAccept: z.boolean(),
  })
  .partial();

/** The settings that somebody has chosen, by a flag, an option or `.agentic/config.json`. */
export type Overrides = z.infer<typeof Overrides>;

const DEFAULTS = {
  conversationTokens: 200_000,
  cache: 'auto',
  agentDenies: ['fetch', 'switch_mode'],
  agentTimeout: 7200,
  allowInsecureHttp: false,
  checks: [],
  knownFailures: [],
  junitReports: [],
  strictTests: false,
  requireProof: false,
  review: 'off',
  reviewFixes: 2,
  workspace: 'auto',
  commands: 'auto',
  notSecrets: [],
  serialTests: false,
  sandbox: 'auto',
  sandboxWritable: [],
  sandboxReadable: [],
  network: 'auto',
  retryModels: [],
  jobs: 1,
  temporal: 'off',
  keepGoing: false,
  maxAttempts: 3,
  maxTurns: 50,
  modelTimeout: 300,
  testTimeout: 600,
  outageTimeout: 1800,
  foundTokens: 10_000,
  commit: true,
  tick: false,
  step: false,
  strictFiles: false,
  passEnv: [],
} satisfies Overrides;

export type Settings = Overrides & Required<Pick<Overrides, keyof typeof DEFAULTS>>;

export const withDefaults = (overrides: Overrides): Settings => ({ ...DEFAULTS, ...overrides });

/** Checks settings from outside. `source` says where they came from, for the message. */
export function parseOverrides(given: unknown, source: string): Overrides {
  const result = Overrides.safeParse(given);
  if (result.success) return Object.fromEntries(Object.entries(result.data).filter(([, value]) => value !== undefined));
  const unknown = result.error.issues.flatMap((issue) => (issue.code === 'unrecognized_keys' ? issue.keys : []))[0];
  const problem =
    unknown === undefined
      ? describeIssue(result.error)
      : `there is no setting "${unknown}".${didYouMean(unknown, Object.keys(Overrides.shape))}`;
  throw badSettings(`${source}: ${problem}`);
}

/**
 * A later choice of model drops an earlier base URL, headers and body fields if the provider differs, as they were for the other one. A later
 * agent takes the place of an earlier one, in whichever way each was named.
 */
export function override(earlier: Overrides, later: Overrides): Overrides {
  const providerOf = ({ model }: Overrides): string | undefined => model?.split('/')[0];
  const isOtherProvider = earlier.model && later.model && providerOf(earlier) !== providerOf(later);
  const outdated = [
    ...(isOtherProvider ? ['baseUrl', 'headers', 'body'] : []),
    ...(later.agent || later.agentCommand ? ['agent', 'agentCommand'] : []),
    ...(hasAgent(earlier) && hasAgent(later) && nameOfAgent(later) !== nameOfAgent(earlier)
      ? ['agentModel', 'agentMode']
      : []),
  ];
  return { ...Object.fromEntries(Object.entries(earlier).filter(([name]) => !outdated.includes(name))), ...later };
}

/** As `--agent` takes it, to go back from an outside agent. */
export const BUILT_IN = 'built-in';

export const nameOfAgent = ({ agent, agentCommand }: Overrides): string | undefined =>
  agentCommand ? `\`${oneLine(agentCommand, 60)}\`` : agent === BUILT_IN ? undefined : agent;

export const hasAgent = (overrides: Overrides): boolean => nameOfAgent(overrides) !== undefined;

/** A choice that is only an effort, such as `@high`, keeps the model. */
export const withModel = (settings: Settings, choice: string): Settings =>
  withDefaults(
    override(settings, { model: choice.startsWith('@') ? splitEffort(settings.model ?? '').model + choice : choice }),
  );

/** The entries of `now` that differ from `then`: what the user has edited in the meantime. */
export const editedSince = (then: Overrides, now: Overrides): Overrides => {
  const old = new Map(Object.entries(then).map(([name, value]) => [name, JSON.stringify(value)]));
  return Object.fromEntries(Object.entries(now).filter(([name, value]) => old.get(name) !== JSON.stringify(value)));
};

export const needsFullSandbox = ({ sandbox, network }: Settings): boolean => sandbox === 'on' || network === false;
