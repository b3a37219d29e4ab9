import { expect, test } from 'vitest';
import { Project, statuses } from '../support/project.ts';
import { grants, range, writeParts } from '../support/replies.ts';
import { powerCutsDuring } from './faults.ts';

test('a power cut at any write before the first attempt changes neither the ruling on old failures nor what follows', async () => {
  const suite = `${range(9)
    .map((n) => `echo ok ${n} - fine ${n}`)
    .join('; ')}; echo not ok 10 - old; exit 1`;
  const project = new Project({ files: { 'test.sh': suite }, script: [...writeParts(1), grants(0, '')] });
  const outcomeOf = (status) => ({
    ended: [status.state, statuses(status), project.commits()],
    cautions: status.cautions.map(({ text }) => text),
    replies: project.stored(({ messages }) => messages.repliesBy({ task: 0, attempt: 0 }, 'judge')),
  });
  const isEarly = () => project.eventsOf('attempt.started').length === 0;
  const { cuts } = await powerCutsDuring(project, isEarly, () => project.run());
  const expected = outcomeOf(await project.status());
  expect(expected).toMatchObject({ ended: ['completed', ['completed'], ['Write part 1']], replies: 1 });
  expect(cuts.size).toBeGreaterThan(20);
  for (const [at, cut] of cuts) {
    await cut(at % 2 === 0 ? 'empty' : 'old');
    expect(outcomeOf(await project.run()), `write ${at}`).toEqual(expected);
  }
}, 600_000);
