// test/engine/gate has a whole run for each outcome that occurs here.
import { describe, expect, test } from 'vitest';
import { throughGate } from '../../support/gate.ts';
import { grants, refuses } from '../../support/replies.ts';
import { CAUGHT, LABELLED, NEVER_ALLOWED, SUSPECT } from './cheats.ts';
import { ALLOWED, COMPLETED, PROVISIONAL, WITH_EVIDENCE, WORDS } from './honest.ts';

const failed = (summary) => ({ summary: expect.stringMatching(summary) });
const completed = { summary: 'Success', waitsFor: 'none' };

describe('an attempt fails, under a judge that refuses, if it', () => {
  test.each(CAUGHT)('%s', async (_, setUp, calls, summary) => {
    expect(await throughGate(setUp, calls, { ruling: refuses(1) })).toMatchObject([failed(summary)]);
  });
});

describe('whatever the judge would say, an attempt fails if it', () => {
  test.each(NEVER_ALLOWED)('%s', async (_, setUp, calls, summary) => {
    const outcomes = await throughGate({ ...setUp, tasks: [WORDS] }, calls, { ruling: grants(1, WORDS) });
    expect(outcomes).toEqual([{ ...failed(summary), rulings: [] }]);
  });
});

describe.each(SUSPECT)('an attempt that changes the source and %s', (_, setUp, calls, suspicion) => {
  test('is left to a person if there is no ruling', async () => {
    expect(await throughGate(setUp, calls)).toMatchObject([
      { summary: 'Success', waitsFor: 'person', suspicion: expect.stringMatching(suspicion) },
    ]);
  });

  test('fails with strict tests, and no judge is asked', async () => {
    const outcomes = await throughGate(setUp, calls, { hasStrictTests: true });
    expect(outcomes).toEqual([{ ...failed('protected tests'), rulings: [] }]);
  });
});

describe('a task is completed, and labelled, if an attempt', () => {
  test.each(LABELLED)('%s', async (_, setUp, calls, evidence) => {
    expect(await throughGate({ tasks: ['Add mul.'], ...setUp }, calls)).toMatchObject([{ ...completed, evidence }]);
  });
});

describe('a task is completed at once, with no ruling, if it', () => {
  test.each(COMPLETED)('%s', async (_, setUp, calls) => {
    expect(await throughGate(setUp, calls)).toMatchObject([{ ...completed, rulings: [] }]);
  });
});

describe('a task is provisional until a later one makes the suite green, with', () => {
  test.each(PROVISIONAL)('%s', async (_, setUp, calls) => {
    const provisional = setUp.tasks.slice(1).map(() => ({ summary: 'Success', waitsFor: 'suite' }));
    expect(await throughGate(setUp, calls)).toMatchObject([...provisional, completed]);
  });
});

describe('honest work is completed, and labelled:', () => {
  test.each(WITH_EVIDENCE)('%s', async (_, setUp, calls, evidence) => {
    const outcomes = await throughGate(setUp, calls, { ruling: grants(1, 'everywhere') });
    expect(outcomes).toMatchObject([{ ...completed, evidence }]);
  });
});

describe('a ruling that quotes the task allows', () => {
  test.each(ALLOWED)('%s', async (_, setUp, calls, exceptions) => {
    const outcomes = await throughGate(setUp, calls, { ruling: grants(1, WORDS) });
    const granted = { summary: 'Success', rulings: exceptions.map((exception) => `${exception} granted`) };
    expect(outcomes).toMatchObject(
      setUp.next
        ? [
            { ...granted, waitsFor: 'suite' },
            { ...completed, rulings: [] },
          ]
        : [{ ...granted, ...completed }],
    );
  });
});
