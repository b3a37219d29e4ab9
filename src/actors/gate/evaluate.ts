// What follows the checks: their results are compared, and evidence is looked for.
import type { gateEffects } from '../../../machines/gate-setup.ts';
import { commandsForEvidence, evidenceOf, type Pair } from '../../core/gate/evidence.ts';
import { describeFailures } from '../../core/gate/ratchet.ts';
import { findingsOf, resultOf } from '../../core/gate/verdict.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { renderDiff } from '../../core/patch/render.ts';
import { runForAttempt } from '../commands/execute.ts';
import { buildChecksOf } from '../commands/list.ts';
import { isRequired } from '../shared/baseline.ts';
import { digestOfTested } from '../shared/ownership.ts';
import { type Actor, type CommandScope, inAttempt, inWorkspace, type WorkspaceScope } from '../shared/scope.ts';
import { readGate, withOtherFiles } from './checks.ts';

const DIFF_CHARS = 20_000;

const evaluateChecks: Actor<typeof gateEffects.evaluateChecks, CommandScope> = (scope, key, step) => {
  const { store, secrets } = scope;
  const gate = readGate(scope, key);
  const findings = findingsOf(gate);
  const shown = [...(findings.suspicion ? gate.edits.protectedPaths : []), ...gate.edits.rewrittenPaths];
  const suspect = changeSetOf(store.edits.ownOf(key)).filter(({ path }) => shown.includes(path));
  step.record(() =>
    store.attempts.note(key, {
      suspicion: secrets.mask(findings.suspicion),
      suspectDiff: secrets.mask(renderDiff(suspect, DIFF_CHARS)),
      suspectPaths: suspect.flatMap(({ path, before }) => (before ? path : [])).join('\n'),
      failedTests: describeFailures(findings.weakenings[0]?.failures ?? []),
    }),
  );
  const result = resultOf(gate, findings, {
    isRequired: (command, baseline) => isRequired(scope, command, baseline),
    builds: buildChecksOf(scope),
  });
  return 'detail' in result ? { ...result, detail: secrets.mask(result.detail) } : result;
};

const findEvidence: Actor<typeof gateEffects.findEvidence, WorkspaceScope> = async (scope, key, step) => {
  const { store, workspace } = scope;
  const gate = readGate(scope, key);
  const due = commandsForEvidence(gate);
  const runs: Pair[] = [];
  if (due.length > 0)
    await withOtherFiles(scope, key, gate.edits.sourcesAsBefore, async (files) => {
      for (const { command, now } of due) {
        const order = { runBy: 'withoutChange', command, files, keepsWrites: false } as const;
        runs.push({ without: await runForAttempt(scope, key, order, step), now });
        workspace.undo();
        if (evidenceOf(gate, runs).evidence === 'proven') break;
      }
    });
  const { evidence, tests } = evidenceOf(gate, runs);
  step.record(() => {
    store.attempts.note(key, { evidence, provingTests: tests.join('\n'), testedChange: digestOfTested(scope, key) });
    store.journal.log({ type: 'evidence', ...inAttempt(store, key), evidence, tests });
  });
  return { evidence };
};

export const evaluationActors = {
  evaluateChecks: inWorkspace(evaluateChecks),
  findEvidence: inWorkspace(findEvidence),
};
