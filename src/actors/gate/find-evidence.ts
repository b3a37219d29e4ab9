import type { gateEffects } from '../../../machines/gate-setup.ts';
import type { AttemptKey, Evidence } from '../../../machines/shared/vocabulary.ts';
import type { CheckResult } from '../../core/gate/check-result.ts';
import { failsToRun, provingTests } from '../../core/gate/evidence.ts';
import { narrowedTo } from '../../core/results/commands.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import { readText } from '../../workspace/files/files.ts';
import { runForAttempt } from '../commands/execute.ts';
import { digestOfTested } from '../shared/ownership.ts';
import { type Actor, inAttempt, inWorkspace, type WorkspaceScope } from '../shared/scope.ts';
import { rulesOf, withOtherFiles } from './rules.ts';

const STORED_NAMES = 50;

type Found = { evidence: Evidence; tests: string[] };
type Pair = { without: CheckResult; now: CheckResult };

function judge(pairs: readonly Pair[]): Found {
  const tests = [...new Set(pairs.flatMap(({ without, now }) => provingTests(without, now)))].slice(0, STORED_NAMES);
  const isWeak = pairs.some(({ without, now }) => failsToRun(without, now));
  return { evidence: tests.length > 0 ? 'proven' : isWeak ? 'weak' : 'unproven', tests };
}

async function search(scope: WorkspaceScope, key: AttemptKey, step: Step): Promise<Found> {
  const { root, store, workspace } = scope;
  const checks = store.gates.checks(key);
  const { edits } = rulesOf(scope, key, checks);
  const tests = checks.flatMap(({ command, role, result: now }) =>
    now && (role === 'own' || role === 'suite') ? { command, role, now } : [],
  );
  // The baseline is a run without the change already, of all the tests that the change leaves alone.
  const pairs =
    edits.touchesTests && !edits.onlyAddsToTests
      ? []
      : tests.flatMap(({ command, now }): Pair[] => {
          const without = store.baselines.get(command);
          return without ? [{ without, now }] : [];
        });
  const { sourcesAsBefore, testPaths } = edits;
  if (judge(pairs).evidence === 'proven') return judge(pairs);
  if (sourcesAsBefore.length === 0) return { evidence: 'not needed', tests: [] };

  const due = tests.filter(({ role }) => role === 'own' || testPaths.length > 0);
  if (due.length === 0) return judge(pairs);
  return withOtherFiles(scope, key, sourcesAsBefore, async (files) => {
    for (const { command: whole, role, now } of due) {
      const command = role === 'own' ? whole : narrowedTo(whole, testPaths, (path) => readText(root, path));
      const without = await runForAttempt(
        scope,
        key,
        { runBy: 'withoutChange', command, files, keepsWrites: false },
        step,
      );
      workspace.undo();
      pairs.push({ without, now });
      if (judge(pairs).evidence === 'proven') break;
    }
    return judge(pairs);
  });
}

const findEvidence: Actor<typeof gateEffects.findEvidence, WorkspaceScope> = async (scope, key, step) => {
  const { store } = scope;
  const { evidence, tests } = await search(scope, key, step);
  step.record(() => {
    store.attempts.note(key, { evidence, provingTests: tests.join('\n'), testedChange: digestOfTested(scope, key) });
    store.journal.log({ type: 'evidence', ...inAttempt(store, key), evidence, tests });
  });
  return { evidence };
};

export const evidenceActors = { findEvidence: inWorkspace(findEvidence) };
