import { join } from 'node:path';
import type { AgentOutcome, agentEffects } from '../../../machines/agent.ts';
import type { AttemptKey } from '../../../machines/vocabulary.ts';
import type { Agent } from '../../agents/agent.ts';
import { closingQuestionIn, questionIn } from '../../conversation/report.ts';
import type { Step } from '../../persistence/runtime.ts';
import { renderPrompt } from '../../prompts/render.ts';
import { oneLine } from '../../text/printable.ts';
import type { Copy } from '../../workspace/git/copy.ts';
import { Ledger } from '../../workspace/git/ledger.ts';
import { budgetReached } from '../budget.ts';
import type { Actor, Scope } from '../scope.ts';
import { headOf } from '../standing.ts';
import { agentsBrief } from '../sub-agent/brief.ts';
import { watched } from '../testing.ts';
import { copyFor } from '../workshops.ts';
import { collect } from './collect.ts';
import { supervise } from './supervise.ts';
import { Transcript } from './transcript.ts';

const BRIEF_CHARS = 80_000;

async function runSession(
  scope: Scope,
  agent: Agent,
  key: AttemptKey,
  { root, scratch }: Copy,
  step: Step,
): Promise<{ trouble: AgentOutcome | undefined; report: string }> {
  const { store, settings, secrets, layout, run } = scope;
  const system = renderPrompt('agent', { plan: run.source, report: renderPrompt('report') });
  const text = secrets.mask(agentsBrief(scope, key, BRIEF_CHARS)).toWellFormed();
  const transcript = new Transcript(scope, key, root, { model: agent.name, system, text });
  const { number, attempts } = store.tasks.get(key.task);
  const work = (): ReturnType<typeof supervise> =>
    supervise(scope, agent, transcript, {
      root,
      scratch,
      mark: join(layout.scratch, 'agent'),
      prompt: `${system}\n\n${text}`,
      env: { AGENTIC_FLOW_TASK: String(number), AGENTIC_FLOW_ATTEMPT: String(attempts) },
      timeoutMs: settings.agentTimeout * 1000,
      signal: step.signal,
    });
  // Nothing keeps an agent out of the checkout, but the user is told if that changes meanwhile.
  const trouble = await watched(scope, { key, command: agent.name.replaceAll('`', ''), step }, work, (path) =>
    store.edits.hasEdited(path),
  );
  const report = transcript.end();
  const hasWorked = trouble?.kind !== 'blocked' && trouble?.kind !== 'limited';
  const isFirstUnknown = store.attempts.usage().costUsd !== null;
  step.record(() => {
    store.attempts.note(key, { report });
    if (transcript.isCostKnown || !hasWorked) return;
    store.attempts.charge(key, { inputTokens: 0, outputTokens: 0, costUsd: null });
    const message = `The agent ${agent.name} has reported no cost, and budgets count only what it reports.`;
    if (isFirstUnknown && (settings.budgetUsd ?? settings.budgetTokens) !== undefined)
      store.journal.log({ type: 'warning', message });
  });
  return { trouble, report };
}

/** One step, however long it takes: the copy does not outlast the process, so only a collected change set is kept. */
export const runAgent: Actor<typeof agentEffects.runAgent> = async (scope, key, step) => {
  const { store, git, agent, secrets } = scope;
  if (!agent || !git) throw new Error('The run has no agent, or no repository');
  const reason = budgetReached(scope);
  if (reason) return { kind: 'blocked', reason };

  const head = await headOf(scope);
  const copy = await copyFor('agent', scope, key, step.signal);
  try {
    const ledger = await Ledger.open(git, copy, step.signal);
    const { trouble, report } = await runSession(scope, agent, key, copy, step);
    if (trouble) return trouble;
    const { edits, denial } = await collect(scope, key, { copy, ledger, head }, step.signal);
    step.record(() => {
      for (const edit of edits) store.edits.add(key, edit);
      store.attempts.note(key, { base: head });
    });
    const question = questionIn(report) ?? (edits.length === 0 && !denial ? closingQuestionIn(report) : undefined);
    if (question !== undefined && denial?.denied !== 'unsafe') return { kind: 'question', detail: question };
    return denial ? { kind: denial.denied, detail: oneLine(secrets.mask(denial.why), 500) } : { kind: 'collected' };
  } finally {
    // Whatever this leaves goes when the process ends.
    await copy.remove().catch(() => {});
  }
};
