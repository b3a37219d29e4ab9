import type { subAgentEffects } from '../../../machines/sub-agent.ts';
import type { AttemptKey } from '../../../machines/vocabulary.ts';
import type { Opening } from '../../conversation/conversation.ts';
import { isLockFile } from '../../gate/setups.ts';
import { namesOf } from '../../gate/trial.ts';
import { changeSetOf } from '../../patch/change-set.ts';
import { renderDiff } from '../../patch/render.ts';
import type { Store } from '../../persistence/store.ts';
import { renderPrompt, toolDefinitions } from '../../prompts/render.ts';
import { gitWritesIn } from '../../rules/commands.ts';
import { failuresOf } from '../../text/excerpt.ts';
import { headOf } from '../../text/page.ts';
import { list } from '../../text/wording.ts';
import { documentsBeside } from '../../workspace/documents.ts';
import { outline } from '../../workspace/listing.ts';
import { gateOf, namedFor, ratchetedOf } from '../commands.ts';
import type { Actor, Scope } from '../scope.ts';
import { isClear } from '../standing.ts';
import { withItsModel } from './at-work.ts';
import { accountOf, chooseFiles } from './choose-files.ts';
import { roomFor, talkIn } from './talk.ts';

const SHOWN_ATTEMPTS = 3;

const diffOf = (store: Store, key: AttemptKey, maxChars: number): string =>
  headOf(renderDiff(changeSetOf(store.edits.of(key)).filter(({ path }) => !isLockFile(path))), maxChars);

function earlierAttempts(store: Store, task: number, roomChars: number): Record<string, string | number>[] {
  const failed = store.attempts
    .of(task)
    .filter(({ outcome }) => outcome === 'failed')
    .slice(-SHOWN_ATTEMPTS);
  const share = (part: number): number => Math.max(300, Math.floor((roomChars * part) / failed.length));
  return failed.map((attempt) => {
    const run = store.testRuns.of(attempt).findLast(({ exitCode }) => exitCode !== 0);
    return {
      number: attempt.attempt,
      failures: headOf(attempt.failures, Math.min(share(0.2), 8000)),
      analysis: attempt.analysis,
      command: run?.command ?? '',
      output: failuresOf(run?.output ?? '', Math.min(share(0.3), 12_000)),
      diff: diffOf(store, attempt, share(0.4)),
      report: headOf(attempt.report, share(0.1)),
    };
  });
}

/** What the task is judged by, and how the suite stands. */
function gateParts(scope: Scope, task: number): Record<string, unknown> {
  const { kind, expectsFailure } = scope.store.tasks.get(task).spec;
  const gate = gateOf(scope, task);
  const standings = ratchetedOf(scope).flatMap((command) => {
    const standing = scope.store.standings.get(command);
    return standing ? [{ command, standing }] : [];
  });
  const red = kind === 'repair' ? [] : standings.filter(({ standing }) => !isClear(scope, standing));
  const isExcused = (command: string): boolean => red.some((one) => one.command === command);
  const others = namedFor(scope, task).filter(
    (one) => gitWritesIn(one).length === 0 && !gate.some(({ command }) => command === one),
  );
  return {
    commands: gate.map(({ command, isOwn }) => ({ command, isRed: !isOwn && isExcused(command) })),
    hasCommands: gate.length > 0,
    otherCommands: list(
      others.map((command) => `\`${command}\``),
      20,
    ),
    failingAlready: list(
      standings.flatMap(({ standing }) => (kind === 'repair' ? [] : namesOf(standing.results?.failed ?? []))),
      20,
    ),
    expectsFailure,
  };
}

async function firstMessage(
  scope: Scope,
  key: AttemptKey & { conversation: number },
  roomChars: number,
  signal: AbortSignal,
): Promise<{ message: string; context: string }> {
  const { root, store, run, access, settings } = scope;
  const { spec, hint } = store.tasks.get(key.task);
  const conventions = access.read('AGENTS.md');
  const quarter = Math.floor(roomChars / 4);
  const parts = {
    preamble: headOf(run.preamble, Math.max(quarter, 2000)),
    conventions: 'denied' in conventions ? '' : headOf(conventions.text.trim(), Math.max(quarter, 2000)),
    earlier: earlierAttempts(store, key.task, roomChars * 0.4),
    progress: diffOf(store, key, quarter),
  };
  const chosen = await chooseFiles(scope, spec, roomChars - JSON.stringify(parts).length, signal);
  const { files, outlines, missing, leftOut } = chosen;
  const message = renderPrompt('task', {
    ...parts,
    title: spec.title,
    body: spec.body,
    hint,
    groups: spec.groups,
    documents: documentsBeside(root, run.source).join(', '),
    scope: spec.isScoped || settings.strictFiles ? spec.files.join(', ') : '',
    ...gateParts(scope, key.task),
    maxTurns: settings.maxTurns,
    listing: outline(root, access).join(', ') || 'nothing',
    files,
    outlines,
    missing: list(missing, 40),
    leftOut: list(leftOut, 40),
    hasEarlier: parts.earlier.length > 0,
    isContinued: parts.progress !== '',
  });
  return { message, context: accountOf(chosen) };
}

export const openConversation: Actor<typeof subAgentEffects.openConversation> = async (site, key, step) => {
  const scope = withItsModel(site, key);
  const { store, model, secrets } = scope;
  const { roomChars, refusedChars } = await roomFor(talkIn(scope, key), key);
  const { message, context } = await firstMessage(scope, key, roomChars, step.signal);
  const text = secrets.mask(message).toWellFormed();
  if (text.length >= refusedChars) return { kind: 'tooLong' };
  const opening: Opening = {
    role: 'opening',
    model: model.name,
    system: renderPrompt('system'),
    tools: toolDefinitions(),
    text,
  };
  step.record(() => {
    store.messages.add(key, opening);
    store.attempts.note(key, { model: model.name, context });
  });
  return { kind: 'opened' };
};
