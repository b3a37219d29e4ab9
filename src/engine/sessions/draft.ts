import { existsSync } from 'node:fs';
import { DraftContext, draftMachine } from '../../../machines/draft.ts';
import { SubAgentContext } from '../../../machines/sub-agent-setup.ts';
import { deliveryActors, textOf } from '../../actors/draft/deliver.ts';
import type { DraftScope } from '../../actors/draft/planner.ts';
import { plannerActors } from '../../actors/draft/planner.ts';
import { AgenticFlowError, badSettings } from '../../core/errors.ts';
import { type Environment, Secrets } from '../../core/rules/secrets.ts';
import { withDefaults } from '../../core/settings/settings.ts';
import { connect } from '../../llm/providers/connect.ts';
import { type Layout, STATE_FOLDER } from '../../persistence/layout.ts';
import { takeLock } from '../../persistence/lock.ts';
import type { Usage } from '../../persistence/run/tables/attempts.ts';
import { boundTo, runDurably } from '../../persistence/runtime/effects.ts';
import type { Logged } from '../../persistence/runtime/journal.ts';
import { type DraftEvent, DraftStore } from '../../persistence/stores/draft-store.ts';
import { setAside } from '../../persistence/stores/own-store.ts';
import { Runner } from '../../workspace/exec/runner.ts';
import { Access } from '../../workspace/files/access.ts';
import { writeFile } from '../../workspace/files/files.ts';
import { secretsOf } from '../../workspace/files/secrets-files.ts';
import { Git } from '../../workspace/git/git.ts';
import { policyOf } from '../lifecycle/effects.ts';
import { assertOwnRecord, chosenSettings } from '../project/config.ts';
import { underLock } from '../project/lock.ts';
import { commandsOf } from '../project/plan.ts';
import { layoutFor, makeStateFolder, type ProjectOptions } from '../project/project.ts';
import { type DraftOrder, type Order, occupied, orderOf, Stored } from './draft-order.ts';

const REFUSED_DRAFT = `${STATE_FOLDER}/refused-draft.md`;
const FAILURES: Record<string, string> = {
  outOfTurns: 'The model used up its replies before it wrote a plan. Narrow the goal, or raise the setting "maxTurns".',
  outOfContext: 'What the model read did not fit its context. Narrow the goal, or choose a model with more room.',
  incompleteReplies: 'The model sent no whole reply. Narrow the goal, or raise the setting "maxOutputTokens".',
  modelRefused: 'The model declined to write this plan.',
};

export type DraftRequest = ProjectOptions &
  DraftOrder & {
    signal?: AbortSignal;
    ask?: DraftScope['ask'];
    onStart?: (start: { plan: string; model: string; isResumed: boolean }) => void;
    onEvent?: (event: Logged<DraftEvent>) => void;
  };

export type DraftOutcome = {
  state: 'written' | 'failed' | 'paused' | 'interrupted';
  plan: string;
  /** Why it has failed or is paused. */
  message: string | null;
  usage: Usage;
};

async function buildServices(
  layout: Layout,
  { overrides: flags, target }: Order,
  env: Environment,
): Promise<Omit<DraftScope, 'store' | 'ask'>> {
  const { root } = layout;
  assertOwnRecord(layout, layout.draft, flags);
  const overrides = chosenSettings(layout, flags);
  const settings = withDefaults(overrides);
  const model = connect(root, settings, env);
  const git = await Git.find(new Runner(layout, new Secrets(env), []));
  const secrets = await secretsOf(root, env, git, settings);
  if (secrets.holdsKey(JSON.stringify(flags)))
    throw badSettings('A setting holds an API key, and would be stored. Refer to its variable.');
  const { suite } = commandsOf(layout, overrides, []);
  return {
    root,
    git,
    secrets,
    model,
    settings,
    suite,
    access: await Access.of({ root, plan: target, git, notSecrets: settings.notSecrets, envFile: settings.envFile }),
  };
}

function outcomeOf({ root, store }: DraftScope): DraftOutcome {
  const draft = store.get();
  const { value, context } = Stored.safeParse(store.journal.snapshot()).data ?? {};
  const ending = (state: DraftOutcome['state'], message: string | null): DraftOutcome => ({
    state,
    plan: draft.target,
    message,
    usage: draft.usage,
  });
  if (value === 'written') return ending('written', null);
  if (value === 'waitingForPlace') return ending('paused', occupied(draft.target));
  if (context?.reason) return ending('paused', context.reason.message);
  if (value !== 'failed') return ending('interrupted', null);
  if (context?.failure) return ending('failed', FAILURES[context.failure.kind] ?? context.failure.detail);
  writeFile(root, REFUSED_DRAFT, { bytes: Buffer.from(textOf(draft)), mode: 0o644 });
  return ending('failed', `No draft passed the check. The last is in ${REFUSED_DRAFT}: ${draft.problems.join(' ')}`);
}

type OrderFor = (store: DraftStore | undefined) => Order;

async function work(
  layout: Layout,
  store: DraftStore,
  request: DraftRequest,
  orderFor: OrderFor,
): Promise<DraftOutcome> {
  const { journal } = store;
  const { isResumed, ...order } = orderFor(store);
  const scope = {
    ...(await buildServices(layout, { ...order, isResumed }, request.env ?? process.env)),
    store,
    ask: request.ask,
  };
  const policy = policyOf(scope.settings);
  journal.commit(() => {
    if (!isResumed) return store.begin(order);
    store.note(order);
    journal.post({ type: 'RESUME' });
  });
  request.onStart?.({ plan: order.target, model: scope.model.name, isResumed });
  journal.listen((event) => request.onEvent?.(event));
  if (outcomeOf(scope).state !== 'written')
    await runDurably({
      machine: draftMachine,
      input: { policy },
      ambient: { policy },
      journal,
      effects: boundTo(scope, { ...plannerActors, ...deliveryActors }),
      contexts: { draft: DraftContext, 'sub-agent': SubAgentContext },
      signal: request.signal,
    });
  return outcomeOf(scope);
}

export async function draftIn(layout: Layout, request: DraftRequest, orderFor: OrderFor): Promise<DraftOutcome> {
  // A refusal should leave nothing behind, not even `.agentic/`.
  if (!existsSync(layout.draft)) await buildServices(layout, orderFor(undefined), request.env ?? process.env);
  const attempt = async (): Promise<DraftOutcome> => {
    const store = new DraftStore(layout.draft);
    return work(layout, store, request, orderFor).finally(() => store.db.close());
  };
  const hold = (): (() => void) => {
    makeStateFolder(layout, layout.scratch);
    const release = takeLock(`${layout.draft}.lock`);
    if (release) return release;
    throw new AgenticFlowError('RUN_IS_LIVE', 'Another process is already drafting a plan in this folder.');
  };
  return underLock(hold, attempt, () => {
    setAside(layout.draft);
    return attempt();
  });
}

/** Drafts a plan for a goal, and runs nothing. After a crash, the same request goes on from the same step. */
export async function draftPlan(request: DraftRequest): Promise<DraftOutcome> {
  const layout = layoutFor(request);
  return draftIn(layout, request, (store) => orderOf(layout, request, store));
}
