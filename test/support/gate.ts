// Takes patches to the calculator through the gate's machine and its pure decisions, with no store and no workspace.
import { createActor, fromPromise, toPromise } from 'xstate';
import { gateMachine } from '../../machines/gate.ts';
import { causeOf } from '../../src/actors/task/attempts.ts';
import { rulingIn } from '../../src/core/conversation/ruling.ts';
import { checksWithOriginalTests, gateFrom, judgeCheck, judgeWithOriginalTests } from '../../src/core/gate/checks.ts';
import { commandsForEvidence, evidenceOf } from '../../src/core/gate/evidence.ts';
import { mayChangeIn } from '../../src/core/gate/permissions.ts';
import { advance } from '../../src/core/gate/ratchet.ts';
import { findingsOf, resultOf } from '../../src/core/gate/verdict.ts';
import { changeSetOf } from '../../src/core/patch/change-set.ts';
import { applyOperation, readOperations } from '../../src/core/patch/operations.ts';
import { readPlan } from '../../src/core/plan/read.ts';
import { calculatorFiles } from './calculator.ts';
import { runInMemory } from './memory-shell.ts';

const MODE = 0o644;

const stateOf = (text) => (text === undefined ? null : { bytes: Buffer.from(text), mode: MODE });
const present = (entries) => Object.fromEntries(entries.filter(([, text]) => typeof text === 'string'));
const withVersions = (tree, versions) =>
  present(
    Object.entries({
      ...tree,
      ...Object.fromEntries(versions.map(({ path, after }) => [path, after?.bytes.toString()])),
    }),
  );

/** The change set that calls of `apply_patch` come to. */
export function changesBy(calls, tree) {
  const states = new Map(Object.entries(tree).map(([path, text]) => [path, stateOf(text)]));
  for (const { args } of calls)
    for (const operation of readOperations(args.path, args.diff)) applyOperation(states, operation, MODE);
  return changeSetOf(Array.from(states, ([path, after]) => ({ path, before: stateOf(tree[path]), after })));
}

/** The gate of one attempt. If it passes, the `project` keeps its change and its result. */
async function attempt(project, spec, calls, { ruling = { text: '' }, hasStrictTests = false, run }) {
  const { suite } = project;
  const files = changesBy(calls, project.tree);
  const tree = withVersions(project.tree, files);
  const rulings = [];
  let checks = [...new Set([...spec.tests, suite])].map((command) => ({
    command,
    isOwn: spec.tests.includes(command),
    role: command === suite ? 'suite' : 'own',
  }));
  const gate = () =>
    gateFrom({
      spec,
      files,
      read: (path) => tree[path],
      checks,
      isQuick: false,
      baselineOf: (command) => (command === suite ? project.baseline : undefined),
      mayChange: mayChangeIn(spec),
      mayEndRed: spec.expectsFailure || rulings.includes('endsRed granted'),
      isKnown: () => false,
      isKnownToSettings: () => false,
    });
  const tried = async (index, others) => {
    const result = await run(withVersions(tree, others), checks[index].command);
    checks = checks.with(index, { ...checks[index], result });
    return checks[index];
  };
  const outcomeOf = (failure) => (failure ? { kind: 'failed', detail: failure.summary } : { kind: 'passed' });

  const effects = {
    setUp: () => ({ kind: 'upToDate' }),
    listChecks() {
      const commands = checks.length;
      checks = [...checks, ...checksWithOriginalTests(gate(), Object.keys(tree))];
      return { commands, checks: checks.length };
    },
    async runCheck({ check }) {
      const listed = await tried(check, []);
      const { failure, failsOnlyInNewTests } = judgeCheck(gate(), listed, project.baseline, [suite]);
      return { ...outcomeOf(failure), failsOnlyInNewTests, hasWritten: false, isBaselineStale: false };
    },
    async runCheckWithOriginalTests({ check }) {
      const { command } = await tried(check, gate().edits.originals);
      return outcomeOf(judgeWithOriginalTests(gate(), command));
    },
    evaluateChecks: () => resultOf(gate(), findingsOf(gate()), { isRequired: () => true, builds: [] }),
    judge({ exception }) {
      const read = rulingIn(ruling.text, [spec.title, spec.body]);
      rulings.push(`${exception} ${read.kind}`);
      return read;
    },
    async findEvidence() {
      const [without, runs] = [withVersions(tree, gate().edits.sourcesAsBefore), []];
      for (const { command, now } of commandsForEvidence(gate()))
        runs.push({ without: await run(without, command), now });
      return evidenceOf(gate(), runs);
    },
  };
  const actors = Object.entries(effects).map(([name, effect]) => [
    name,
    fromPromise(async ({ input }) => effect(input)),
  ]);
  const input = { task: spec.number, attempt: 1, policy: { hasStrictTests }, hasChanges: true, needsEvidence: true };
  const actor = createActor(gateMachine.provide({ actors: Object.fromEntries(actors) }), { input });
  const { failure, pendingConfirmation, evidence } = await toPromise(actor.start());
  if (failure) return { summary: `Failed – ${causeOf(failure)}`, rulings };

  const [{ mayEndRed, edits }, { suspicion }] = [gate(), findingsOf(gate())];
  const { result } = checks.find(({ role }) => role === 'suite');
  project.baseline = advance(project.baseline, result, mayEndRed ? { task: spec.number, edits } : undefined);
  project.tree = tree;
  return { summary: 'Success', rulings, waitsFor: pendingConfirmation, evidence, suspicion };
}

/**
 * Gives what the gate makes of each task's attempt. `setUp` is as for `calculator`, and may have the calls of a `next`
 * and a `last` task. `ruling` is the judge's reply, and `run` runs a command on a tree of files.
 */
export async function throughGate(setUp, calls, { run = runInMemory, ...options } = {}) {
  const tree = present(Object.entries(calculatorFiles(setUp)));
  const { tests, tasks } = readPlan(Buffer.from(tree['plan.md']));
  const [suite = 'npm test'] = tests;
  const project = { tree, suite, baseline: advance(undefined, await run(tree, suite)) };
  const outcomes = [];
  for (const [index, some] of [calls, setUp.next, setUp.last].filter(Boolean).entries())
    outcomes.push(await attempt(project, tasks[index], some, { run, ...options }));
  return outcomes;
}
