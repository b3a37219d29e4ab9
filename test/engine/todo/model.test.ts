import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readPlan } from '../../../src/core/plan/read.ts';
import { planOf, sectionOf } from '../../../src/core/todo/as-plan.ts';
import { TodoList } from '../../../src/engine/sessions/todo.ts';
import { scratchFolder } from '../../support/project.ts';

/** The list as anyone would write it down first: an array, and a copy of it for each step back or forth. */
class PlainList {
  items = [];
  nextId = 1;
  past = [];
  future = [];

  /** Gives the error code, if any. */
  apply({ verb, id, content }) {
    if (verb === 'undo' || verb === 'redo') {
      const [from, to] = verb === 'undo' ? [this.past, this.future] : [this.future, this.past];
      if (from.length === 0) return 'NO_STATE_CHANGE';
      to.push(this.items);
      this.items = from.pop();
      return undefined;
    }
    const item = this.items.find((one) => one.id === id);
    if (verb !== 'add' && !item) return 'TASK_NOT_FOUND';
    if (verb === (item?.complete ? 'done' : 'undone')) return 'NO_STATE_CHANGE';
    const changed = verb === 'edit' ? { content } : { complete: verb === 'done' };
    this.past.push(this.items);
    this.future = [];
    if (verb === 'add') this.items = [...this.items, { id: this.nextId++, content, complete: false }];
    else if (verb === 'del') this.items = this.items.filter((one) => one !== item);
    else this.items = this.items.map((one) => (one === item ? { ...one, ...changed } : one));
    return undefined;
  }
}

const tidy = (text) => text.replaceAll('\0', '').trim().replace(/\s+/g, ' ') || 'x';
const content = fc.string({ unit: 'grapheme', maxLength: 8 }).map(tidy);
const id = fc.integer({ min: 1, max: 5 });
const verb = (...verbs) => fc.constantFrom(...verbs);
const step = fc.oneof(
  { weight: 2, arbitrary: fc.record({ verb: verb('add'), content }) },
  fc.record({ verb: verb('edit'), id, content }),
  { weight: 2, arbitrary: fc.record({ verb: verb('del', 'done', 'undone'), id }) },
  { weight: 2, arbitrary: fc.record({ verb: verb('undo', 'undo', 'redo') }) },
);

test('any commands, from two sessions that restart at will, leave what they would of a plain list', async () => {
  const steps = fc.array(fc.tuple(step, fc.nat(1), fc.boolean()), { maxLength: 30, size: 'max' });
  const property = fc.asyncProperty(steps, async (commands) => {
    const cwd = scratchFolder();
    const [model, sessions] = [new PlainList(), [new TodoList({ cwd }), new TodoList({ cwd })]];
    for (const [command, who, isRestarted] of commands) {
      const line = [command.verb, command.id, command.content].filter(Boolean).join(' ');
      expect((await sessions[who].send(line)).response.code).toBe(model.apply(command));
      if (isRestarted) {
        sessions[who].close();
        sessions[who] = new TodoList({ cwd });
      }
      const { display } = (await sessions[1 - who].send('list')).response;
      expect(
        display
          .split('\n')
          .slice(0, -1)
          .map((shown) => shown.trimStart()),
      ).toEqual(model.items.map((item) => `${item.id}. [${item.complete ? 'x' : ' '}] ${item.content}`));
    }
    for (const session of sessions) session.close();
  });
  await fc.assert(property, { seed: 7, numRuns: 100 });
});

test('whatever its items say, an export is a plan of just those tasks, open, with their words', () => {
  const pieces = [
    ...[
      'fix',
      'it',
      'Test:',
      'Task 9:',
      '- done',
      'DONE',
      '✅',
      '[P]',
      '[x]',
      '(optional)',
      '(depends on 1)',
      '~~',
      '#',
    ],
    ...['`a b`', '```', '<!--', '-->', '<b>', '__init__.py', '*', '\\', '&amp;', '[a](b)', '日本語', 'x'.repeat(150)],
  ];
  const contents = fc.array(fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 4 }), {
    minLength: 1,
    maxLength: 4,
  });
  const property = fc.property(contents, (all) => {
    const items = all.map((words, index) => ({ id: 2 * index + 1, content: words.join(' '), complete: false }));
    const { tasks } = readPlan(Buffer.from(planOf(items.map(sectionOf))));
    expect(tasks.map(({ id, done, isDropped, dependsOn, tests }) => [id, done, isDropped, dependsOn, tests])).toEqual(
      items.map((item) => [String(item.id), false, false, null, []]),
    );
    for (const [index, { title, body }] of tasks.entries())
      expect(`${title}\n${body}`.replaceAll('`', '')).toContain(items[index].content.replaceAll('`', ''));
  });
  fc.assert(property, { seed: 7, numRuns: 1000 });
});
