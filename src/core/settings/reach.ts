// Which settings reach outside the sandbox, and so need approval when a repository brings them.
import { BUILT_IN, type Overrides, withDefaults } from './settings.ts';

type Rule = { effect: string; when?: (value: unknown) => boolean };

const isSet = (value: unknown): boolean =>
  typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value);

/** Every setting has a row, so that a new one does not compile until it has been considered. Null needs no approval. */
const RULES = {
  baseUrl: { effect: 'gets your API key and your code' },
  classifier: {
    effect: 'gets your API key and your words',
    when: (value) => typeof value === 'object' && value !== null && 'baseUrl' in value,
  },
  allowInsecureHttp: { effect: 'lets your API key travel unencrypted' },
  headers: { effect: 'can send any variable of your environment' },
  body: { effect: 'can send any variable of your environment' },
  envFile: { effect: "can set keys and the providers' addresses" },
  notifyUrl: { effect: "gets the run's status" },
  temporal: { effect: 'gets your Temporal key, and runs commands on its workers', when: (value) => value !== 'off' },
  namespace: { effect: 'chooses the workers that run commands' },
  taskQueue: { effect: 'chooses the workers that run commands' },
  remote: { effect: 'is pushed your unfinished work' },
  pr: { effect: 'pushes your commits to origin' },
  forge: { effect: "has origin's host sent your token for that forge" },

  agent: { effect: 'runs with your keys and an open network', when: (value) => value !== BUILT_IN },
  agentCommand: { effect: 'runs with your keys and an open network' },
  agents: { effect: 'can run with your keys and an open network' },
  agentMode: { effect: 'can let an agent act without asking' },
  agentDenies: {
    effect: 'allows an agent tools that it is denied by default',
    when: (value) => Array.isArray(value) && withDefaults({}).agentDenies.some((kind) => !value.includes(kind)),
  },
  notifyCommand: { effect: 'runs outside the sandbox' },
  commands: { effect: 'gives the model a shell even without a sandbox', when: (value) => value === 'any' },

  sandbox: { effect: 'turns the sandbox off', when: (value) => value === 'off' },
  sandboxWritable: { effect: 'lets commands write there' },
  sandboxReadable: { effect: 'lets commands read there' },
  network: { effect: 'opens the network to commands', when: (value) => value !== 'auto' && isSet(value) },
  passEnv: { effect: 'gives commands these secrets' },
  notSecrets: { effect: 'shows the model these secrets files' },
  workspace: { effect: 'lets commands write your checkout', when: (value) => value === 'in-place' },

  // A model's name sends a key only to the provider that it belongs to.
  model: null,
  retryModels: null,
  reviewModel: null,
  agentModel: null,

  // These run in the sandbox.
  test: null,
  quickTest: null,
  checks: null,
  setup: null,

  effort: null,
  maxOutputTokens: null,
  conversationTokens: null,
  cache: null,
  agentTimeout: null,
  knownFailures: null,
  junitReports: null,
  strictTests: null,
  requireProof: null,
  review: null,
  reviewFixes: null,
  serialTests: null,
  maxAttempts: null,
  maxTurns: null,
  jobs: null,
  keepGoing: null,
  budgetTokens: null,
  budgetUsd: null,
  timeLimit: null,
  prices: null,
  modelTimeout: null,
  testTimeout: null,
  outageTimeout: null,
  contextTokens: null,
  foundTokens: null,
  commit: null,
  commitSubject: null,
  branch: null,
  worktree: null,
  reading: null,
  tick: null,
  step: null,
  strictFiles: null,
  mcpMayAccept: null,
} satisfies Record<keyof Overrides, Rule | null>;

type ReachingSetting = { name: string; value: unknown; effect: string };

/** The settings that send keys, run a program outside the sandbox, or open the sandbox. */
export function reachingSettings(overrides: Overrides): ReachingSetting[] {
  const rules: Record<string, Rule | null> = RULES;
  return Object.entries(overrides).flatMap(([name, value]) => {
    const rule = rules[name];
    return rule && (rule.when ?? isSet)(value) ? { name, value, effect: rule.effect } : [];
  });
}
