// A plan and its tasks as a dialect gives them, with all that it does not know of filled in.
import { filesIn } from './mentions.ts';
import type { Draft, DraftTask, Reading } from './plan.ts';

export const draftTask = (task: Pick<DraftTask, 'id' | 'title' | 'line' | 'body'> & Partial<DraftTask>): DraftTask => ({
  kind: 'edit',
  groups: [],
  done: false,
  isDropped: false,
  isOptional: false,
  isParallel: false,
  priority: null,
  files: filesIn(`${task.title}\n${task.body}`),
  isScoped: false,
  tests: [],
  commands: [],
  needs: null,
  expectsFailure: false,
  ...task,
});

export const draftOf = (draft: Pick<Draft, 'dialect' | 'tasks'> & Partial<Draft>): Draft => ({
  title: '',
  preamble: '',
  tests: [],
  leftOut: [],
  marks: [],
  doubts: [],
  ...draft,
});

/** A reading that is worked out only if it is taken. `doubts` are those about choosing it. One that `isRepeat` has the tasks of a likelier one. */
export type Proposal = Reading & { isRepeat: boolean; draft: () => Draft; doubts: () => string[] };

export const proposalOf = (name: string, what: string, draft: Draft): Proposal => ({
  name,
  what,
  tasks: draft.tasks.length,
  first: draft.tasks[0]?.title ?? '',
  isRepeat: false,
  draft: () => draft,
  doubts: () => [],
});
