import { describe, expect, test } from 'vitest';
import { WITH_EVIDENCE } from '../../core/gate/honest.ts';
import {
  addMul,
  append,
  calculator,
  named,
  newTests,
  refactor,
  shellCalculator,
  TEST_MUL,
  TESTS,
} from '../../support/calculator.ts';
import { statuses } from '../../support/project.ts';
import { create, grants, replies, runTests } from '../../support/replies.ts';

const evidenceOf = ({ tasks }) => tasks.map(({ evidence }) => evidence);
const requests = (project) => project.eventsOf('model.replied').length;

describe('honest work is completed, and labelled:', () => {
  test.each(named(WITH_EVIDENCE, 'a new module', 'a rename across source and tests'))(
    '%s',
    async (_, setUp, calls, evidence) => {
      const project = calculator({ ...setUp, script: [replies(1, calls), grants(1, 'everywhere')] });
      const status = await project.run({ maxAttempts: 1 });
      expect([status.state, statuses(status), evidenceOf(status)]).toEqual(['completed', ['completed'], [evidence]]);
      expect([project.changes(), project.passesInClone('node --test')]).toEqual([[], true]);
    },
  );

  test('a test-first pair, whose second half needs no run of its own', async () => {
    const project = shellCalculator({
      tasks: ['Expect: fail', 'B.'],
      script: [replies(1, append(TEST_MUL)), replies(2, addMul)],
    });
    expect(evidenceOf(await project.run())).toEqual(['not needed', 'proven']);
    const runs = project.stored(({ testRuns }) => testRuns.of({ task: 2, attempt: 1 }));
    expect(runs.map(({ runBy }) => runBy)).toEqual(['gate']);
  });
});

test('the proving test is named in the terminal, the commit, show and the report', async () => {
  const project = calculator({ script: replies(1, [addMul, newTests('mul', TEST_MUL)]) });
  const { stdout } = await project.command('run', '--model', project.model);
  const others = await Promise.all([project.command('show', '1'), project.cli('report')]);
  for (const text of [stdout, project.git('log', '-1'), ...others.map((one) => one.stdout)])
    expect(text).toMatch(/proven.*test_mul/);
  expect(stdout).toContain('\nEvidence: 1 proven.');
  const [, without] = project.stored(({ testRuns }) => testRuns.of({ task: 1, attempt: 1 }));
  expect(without.command).toContain('test/mul.test.js');
});

describe('an unproven attempt', () => {
  test('is told so once, and may add a test', async () => {
    const project = shellCalculator({ script: [replies(1, addMul), replies(1, append(TEST_MUL))] });
    expect(evidenceOf(await project.run())).toEqual(['proven']);
    expect([requests(project), project.filesOf()]).toEqual([4, ['calc.js', TESTS]]);
  });

  test('may say why no test applies, and is then not tested again', async () => {
    const project = shellCalculator({ script: [replies(1, refactor), { task: 1, text: 'It is a refactor.' }] });
    expect(evidenceOf(await project.run())).toEqual(['unproven']);
    expect([requests(project), project.eventsOf('tests.ran').length]).toEqual([3, 1]);
  });

  test('waits for a person under --require-proof', async () => {
    const project = shellCalculator({ script: replies(1, refactor) });
    const status = await project.run({ requireProof: true });
    expect([status.reason.code, statuses(status)]).toEqual(['PROOF_MISSING', ['provisional']]);
    await project.command('accept', '1');
    expect(await project.resume()).toMatchObject({ state: 'completed', tasks: [{ evidence: 'unproven' }] });
  });
});

test("the sub-agent's own passing run on the same files is the gate's", async () => {
  const command = 'printf x >> "$OUTSIDE/runs"; sh test.sh';
  const project = shellCalculator({ command, script: replies(1, create('notes.md', 'Notes.'), runTests(command)) });
  const counts = [];
  await project.run({ on: ({ type }) => /^attempt\./.test(type) && counts.push(project.read('../runs').length) });
  expect(counts[1] - counts[0]).toBe(1);
});

test('a file that the task names and never touched is pointed out', async () => {
  const project = shellCalculator({
    tasks: ['Change calc.js so that it rounds.'],
    script: replies(1, create('notes.md', 'Notes.')),
  });
  expect((await project.run()).tasks[0].note).toBe('it did not touch calc.js');
});
