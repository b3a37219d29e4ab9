import { describe, expect, test } from 'vitest';
import { stateAgent } from '../../../src/actors/todo.ts';
import { StateResult, Understanding } from '../../../src/core/todo/contracts.ts';
import { understand } from '../../../src/core/todo/understand.ts';
import { TodoStore } from '../../../src/persistence/stores/todo-store.ts';

const read = (raw) => Understanding.parse(understand({ raw, context: { session_id: 's', task_count: 1 } }));

describe('the understanding agent', () => {
  test.each([
    ['ADD', ['add', 'new'], ' Buy \t "2" <b>Eggs</b> ', null, 'Buy "2" <b>Eggs</b>'],
    ['UPDATE', ['update', 'edit'], '\u00A012  3 Eggs', 12, '3 Eggs'],
    ['DELETE', ['delete', 'remove', 'del'], ' 3 ', 3, null],
    ['VIEW', ['list', 'view', 'show'], ' ', null, null],
    ['MARK_COMPLETE', ['complete', 'done', 'check'], ' 007', 7, null],
    ['MARK_INCOMPLETE', ['incomplete', 'undone'], '\t1', 1, null],
  ])('knows %s by each of %j, in any letter case', (intent, words, rest, task_id, content) => {
    for (const word of [...words, ...words.map((one) => `  ${one.toUpperCase()}`)])
      expect(read(word + rest)).toEqual({
        intent,
        parameters: { task_id, content },
        validation: { valid: true, errors: [] },
      });
  });

  test.each(
    Object.entries({
      MISSING_CONTENT: ['add', '  NEW', 'edit 1'],
      EMPTY_CONTENT: ['add ', 'add \t\u3000', 'update 1  '],
      MISSING_ID: ['delete', 'done  ', 'edit', 'undone'],
      INVALID_ID_FORMAT: ['done 0', 'done -1', 'done 1.5', 'done 1e3', 'done 0x1', 'done 1 2', 'edit milk', 'del ١'],
      UNRECOGNIZED_INTENT: ['', 'dance', 'addmilk', 'list all', 'constructor', '__proto__ 1'],
    }),
  )('gives %s for each of %j', (code, lines) => {
    expect(lines.map((line) => read(line).validation.errors[0]?.code)).toEqual(lines.map(() => code));
  });

  test.each(
    Object.entries({ lsit: 'list', ad: 'add', DELTE: 'delete', compleet: 'complete', rm: 'delete', dance: undefined }),
  )('for %s it suggests %s', (typed, meant) =>
    expect(/mean "(\w+)"/.exec(read(typed).validation.errors[0].message)?.[1]).toBe(meant),
  );
});

test('the state agent has six actions, and its version counts the changes', () => {
  const store = new TodoStore(':memory:');
  const act = (action, parameters = {}) => {
    const result = StateResult.parse(
      stateAgent(store, { action, parameters, session_id: 's' }, { record: (write) => write() }),
    );
    return result.success ? [result.state_version, result.data] : result.error.code;
  };
  const task = (content, complete = false) => ({ id: 1, content, complete });
  expect([
    act('CREATE', { content: 'a' }),
    act('UPDATE', { task_id: 1, content: 'b' }),
    act('TRANSITION', { task_id: 1, complete: true }),
    act('TRANSITION', { task_id: 1, complete: true }),
    act('QUERY', { task_id: 1 }),
    act('READ'),
    act('DELETE', { task_id: 1 }),
    act('QUERY', { task_id: 1 }),
    act('DELETE', { task_id: 1 }),
    ...[0, 1.5, 2 ** 53].map((task_id) => act('QUERY', { task_id })),
    ...[' ', 'x'.repeat(10_001), '\uD800', 'a\0'].map((content) => act('CREATE', { content })),
  ]).toEqual([
    [1, { task: task('a') }],
    [2, { task: task('b') }],
    [3, { task: task('b', true) }],
    'NO_STATE_CHANGE',
    [3, { task: task('b', true) }],
    [3, { tasks: [task('b', true)] }],
    [4, { deleted: true }],
    [4, { task: null }],
    'TASK_NOT_FOUND',
    ...Array(3).fill('INVALID_ID'),
    ...Array(4).fill('INVALID_CONTENT'),
  ]);
});
