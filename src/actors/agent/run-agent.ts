import { join } from 'node:path';
import type { AgentOutcome, agentEffects } from '../../../machines/agent.ts';
import type { AttemptKey } from '../../../machines/shared/keys.ts';
import type { Role } from '../../../machines/shared/vocabulary.ts';
import { claimsNoChange, closingQuestionIn, questionIn, unfinishedIn } from '../../core/conversation/report.ts';
import { oneLine } from '../../core/text/printable.ts';
import type { Agent } from '../../llm/acp/agent.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import { currentUserChanges } from '../../workspace/checkout.ts';
import type { Denial } from '../../workspace/files/access.ts';
import { CLOCK_SLACK_MS, statAt } from '../../workspace/files/places.ts';
import type { AgentPlace } from '../../workspace/guests.ts';
import { placeForAgent } from '../../workspace/guests.ts';
import type { Change } from '../../workspace/workspace.ts';
import { admit } from '../commands/admit.ts';
import { noteRegenerations } from '../commands/execute.ts';
import { warnOfStrays } from '../commands/in-checkout.ts';
import { buildsNamedFor } from '../commands/list.ts';
import { judgesBrief } from '../judge.ts';
import { budgetReached } from '../shared/budget.ts';
import { offBranch } from '../shared/ownership.ts';
import type { Actor, Budget, CommandScope, Delegation, WorkspaceScope } from '../shared/scope.ts';
import { hookRequest } from '../shared/task-files.ts';
import { agentsBrief } from '../sub-agent/brief.ts';
import { supervise } from './supervise.ts';
import { Transcript } from './transcript.ts';

const WORST_FIRST: Denial['denied'][] = ['unsafe', 'violation', 'refused'];
const BRIEF_CHARS = 80_000;

type Session = { trouble: AgentOutcome | undefined; report: string; session: string | null };
type Brief = { role: Role; system: string; message: string; session: string | null };

async function runSession(
  scope: CommandScope & Budget & Delegation,
  agent: Agent,
  key: AttemptKey,
  { role, system, message, session }: Brief,
  { root, scratch, wrapper, env }: AgentPlace,
  step: Step,
): Promise<Session> {
  const { store, settings, secrets, layout } = scope;
  const text = secrets.mask(message).toWellFormed();
  const transcript = new Transcript(scope, { ...key, role }, root, { model: agent.name, system, text });
  const { number, attempts } = store.tasks.get(key.task);
  const trouble = await supervise(scope, agent, transcript, {
    root,
    scratch,
    wrapper,
    mark: join(layout.scratch, 'agent'),
    prompt: `${system}\n\n${text}`,
    earlier: session === null ? undefined : { session, prompt: renderPrompt('agent-go-on') },
    env: { ...env, AGENTIC_FLOW_TASK: String(number), AGENTIC_FLOW_ATTEMPT: String(attempts) },
    timeoutMs: settings.agentTimeout * 1000,
    signal: step.signal,
  });
  const report = transcript.end();
  const hasWorked = trouble?.kind !== 'blocked' && trouble?.kind !== 'limited';
  const isFirstUnknown = store.attempts.usage().costUsd !== null;
  step.record(() => {
    if (role === 'author') store.attempts.note(key, { report });
    else if (!trouble) store.rulings.noteReply(key, report);
    if (transcript.isCostKnown || !hasWorked) return;
    store.attempts.charge(key, {
      inputTokens: 0,
      outputTokens: 0,
      costUsd: null,
      isUnreported: !transcript.hasReported,
    });
    const warning = `The agent ${agent.name} has reported no cost, and budgets count only what it reports.`;
    if (isFirstUnknown && (settings.budgetUsd ?? settings.budgetTokens) !== undefined)
      store.journal.log({ type: 'warning', message: warning });
  });
  return { trouble, report, session: hasWorked ? null : transcript.session };
}

/** Lends the agent a workspace with the edits of `holder`, and gives what its session came to and what it has written there. */
async function delegate(
  scope: CommandScope & Budget & Delegation,
  agent: Agent,
  { key, holder, briefIn }: { key: AttemptKey; holder: AttemptKey; briefIn: (scope: CommandScope) => Brief },
  step: Step,
): Promise<Session & { workspaceScope: WorkspaceScope; changes: Change[]; startedMs: number }> {
  const edits = scope.store.edits.of(holder);
  const workspaceScope = await scope.workspaces.isolate(scope, holder, edits, 'lastUse', step.signal);
  const { workspace } = workspaceScope;
  const [place, startedMs] = [await placeForAgent(workspace, edits, agent.needs, step.signal), Date.now()];
  const [session, changes] = await workspace.watch(
    () => runSession(workspaceScope, agent, key, briefIn(workspaceScope), place, step),
    step.signal,
  );
  // With no sandbox, nothing keeps an agent out of the checkout, but the user is told if that has changed meanwhile.
  const isNew = (path: string): boolean =>
    (statAt(join(scope.root, path))?.ctimeMs ?? 0) > startedMs - CLOCK_SLACK_MS / 5;
  const userChanges = place.wrapper
    ? []
    : await scope.workspaces.serially(() => currentUserChanges(scope, step.signal));
  warnOfStrays(scope, agent.name.replaceAll('`', ''), [...userChanges].filter(isNew), step);
  return { ...session, workspaceScope, startedMs, changes: changes.filter(({ path }) => !place.hidden.includes(path)) };
}

function authorsBrief(scope: CommandScope, key: AttemptKey): Brief {
  const system = renderPrompt('agent', {
    plan: scope.run.source,
    report: renderPrompt('report'),
    denies: scope.settings.agentDenies.join(', '),
  });
  const message = agentsBrief(scope, key, BRIEF_CHARS);
  return { role: 'author', system, message, session: scope.store.attempts.get(key).session };
}

/** The judge has the project without the attempt's change. It takes the attempt's workspace, which is made again afterwards. */
async function askForRuling(
  scope: CommandScope & Budget & Delegation,
  agent: Agent,
  key: AttemptKey,
  step: Step,
): Promise<AgentOutcome> {
  const { workspaces } = scope;
  const brief = judgesBrief(await workspaces.enter(scope, key, step.signal), key, BRIEF_CHARS);
  const bare = { task: key.task, attempt: 0 };
  workspaces.release(key);
  try {
    const briefIn = (): Brief => ({ ...brief, role: 'judge', session: null });
    const { trouble } = await delegate(scope, agent, { key, holder: bare, briefIn }, step);
    return trouble ?? { kind: 'collected' };
  } finally {
    workspaces.release(bare);
  }
}

/** One step, however long it takes: a workspace does not outlast the process, so only a collected change set is kept. */
const runAgent: Actor<typeof agentEffects.runAgent, CommandScope & Budget & Delegation> = async (
  scope,
  { role, ...key },
  step,
) => {
  const { store, agent, secrets, workspaces } = scope;
  if (!agent) throw new Error('The run has no agent');
  const reason = budgetReached(scope) ?? (await offBranch(scope));
  if (reason) return { kind: 'blocked', reason };
  if (role === 'judge') return askForRuling(scope, agent, key, step);

  try {
    const order = { key, holder: key, briefIn: (inner: CommandScope) => authorsBrief(inner, key) };
    const { trouble, report, session, workspaceScope, changes, startedMs } = await delegate(scope, agent, order, step);
    if (trouble && session === null) return trouble;
    const { edits, denials } = admit(workspaceScope, key, { changes, writer: 'other' });
    // Work that was cut short is kept only whole, so that the session finds the files as it has left them.
    if (trouble && denials.length > 0) return trouble;
    for (const edit of edits) step.record(() => store.edits.add(key, edit));
    if (trouble) {
      step.record(() => store.attempts.note(key, { session }));
      return trouble;
    }
    await noteRegenerations(
      workspaceScope,
      key,
      { commands: buildsNamedFor(scope, key.task).filter((command) => report.includes(command)), sinceMs: startedMs },
      step,
    );
    const [denial] = WORST_FIRST.flatMap((kind) => denials.find(({ denied }) => denied === kind) ?? []);
    const request = denial && hookRequest(scope, key.task, denial);
    if (request) return { kind: 'question', detail: request };
    const isIdle = edits.length === 0 && !denial && !claimsNoChange(report);
    const question = questionIn(report) ?? (isIdle ? closingQuestionIn(report) : undefined);
    if (question !== undefined && denial?.denied !== 'unsafe') return { kind: 'question', detail: question };
    const rest = unfinishedIn(report);
    if (!denial) return rest === undefined ? { kind: 'collected' } : { kind: 'admitsUnfinished', detail: rest };
    const kind = denial.denied === 'refused' ? 'changesRefused' : denial.denied;
    return { kind, detail: oneLine(secrets.mask(denial.why), 500) };
  } finally {
    // The gate is to see only what has been stored, and nothing that the agent has done to ignored files.
    workspaces.release(key);
  }
};

export const agentActors = { runAgent };
