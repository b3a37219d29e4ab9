import { AgenticFlowError } from '../errors.ts';

export type Dialect =
  | 'agentic-flow'
  | 'spec-kit'
  | 'kiro'
  | 'superpowers'
  | 'ralphex'
  | 'openspec'
  | 'conductor'
  | 'ralph'
  | 'task-master'
  | 'cursor'
  | 'gsd'
  | 'bmad'
  | 'backlog.md'
  | 'execplan'
  | 'beads'
  | 'github issues'
  | 'table'
  | 'checklist'
  | 'headings'
  | 'numbered list';

/**
 * An `edit` task needs a sub-agent, and any task is one unless a field or its format's own mark says otherwise. The
 * engine's own tests and commits serve the next two, and a person the fourth. No plan holds a `repair`: the run adds it
 * if the suite is red at the end. Nor a `merge`, which a pull request adds.
 */
export type Kind = 'edit' | 'verify' | 'commit' | 'manual' | 'repair' | 'merge';

export type PlanTask = {
  /** From 1, in plan order. */
  number: number;
  /** What the plan calls the task, or else its number. */
  id: string;
  title: string;
  line: number;
  body: string;
  kind: Kind;
  /** The headings and parent items above the task, outermost first, each with the notes under it. */
  groups: { title: string; notes: string }[];
  done: boolean;
  /** Cancelled or put off by the planning tool. */
  isDropped: boolean;
  isOptional: boolean;
  isParallel: boolean;
  /** Lower numbers run first. */
  priority: number | null;
  /** Paths, folders and globs. */
  files: string[];
  /** Whether `files` is all that the task may edit, and not only a hint. */
  isScoped: boolean;
  /** The commands that judge the task. */
  tests: string[];
  /** Other commands that the task tells its reader to run. */
  commands: string[];
  /** The numbers of the tasks that the plan says must come first. Null if it does not say. */
  dependsOn: number[] | null;
  /** The numbers of the tasks that come first by their place alone. */
  follows: number[];
  /** Set if a field says that it ends red. */
  expectsFailure: boolean;
  /** Set for a task that a person or a closing review has added to the run, and that its plan does not hold. */
  isFollowUp?: true;
  /** Set if no person has written or approved it: it comes from a closing review, a draft or a CI log. */
  isUnapproved?: boolean;
  /** The id of the pull request's feedback that it deals with. */
  feedback?: string;
  /** The commit that a `merge` brings in. */
  merges?: string;
  /** The number of the issue that it stands for, which its commit names. */
  issue?: number;
};

/** Whether a person has seen a task's text. That of a repair is test output. */
export const isApproved = ({ kind, isUnapproved }: PlanTask): boolean => kind !== 'repair' && !isUnapproved;

/** What holds of a task unless its plan says otherwise. */
export const blankTask = () => ({
  groups: [],
  done: false,
  isDropped: false,
  isOptional: false,
  isParallel: false,
  priority: null,
  files: [],
  isScoped: false,
  tests: [],
  commands: [],
  expectsFailure: false,
});

/** A task that no plan holds. */
export const unplanned = (
  task: Pick<PlanTask, 'number' | 'id' | 'title' | 'body' | 'kind'> & Partial<PlanTask>,
): PlanTask => ({
  ...blankTask(),
  line: 0,
  dependsOn: null,
  follows: [],
  ...task,
});

/** Something that looks as if it were meant to be run, and is not. */
export type Omission = { line: number; text: string; why: string };

/** A place in the plan's text that shows whether `tasks` are all done, and what stands there in either case. */
export type Mark = {
  tasks: number[];
  line: number;
  column: number;
  length: number;
  isDone: boolean;
  done: string;
  open: string;
};

/** One way to read a document. `name` is what `--reading` takes, and `what` says which parts are then the tasks. */
export type Reading = { name: string; what: string; tasks: number; first: string };

export type Plan = {
  dialect: Dialect;
  /** The name of the reading that was taken, and the others that there are, the likeliest first. */
  reading: string;
  otherReadings: Reading[];
  /** Why it may have been misread, a sentence each. */
  doubts: string[];
  title: string;
  /** The text that every sub-agent is shown. */
  preamble: string;
  tests: string[];
  tasks: PlanTask[];
  leftOut: Omission[];
  marks: Mark[];
};

/** A draft that nobody has approved says what is to be done, but names no command and makes no exception. */
export const withoutGrants = (plan: Plan): Plan => ({
  ...plan,
  tests: [],
  tasks: plan.tasks.map((task) => ({
    ...task,
    kind: 'edit',
    tests: [],
    commands: [],
    expectsFailure: false,
    isUnapproved: true,
  })),
});

/** A task before its id is settled and its dependencies are looked up. */
export type DraftTask = Omit<PlanTask, 'number' | 'id' | 'dependsOn' | 'follows'> & {
  id: string | undefined;
  needs: string[] | null;
};
export type Draft = Omit<Plan, 'tasks' | 'reading' | 'otherReadings'> & { tasks: DraftTask[] };

export const planError = (line: number | null, message: string): AgenticFlowError =>
  new AgenticFlowError('BAD_PLAN', line === null ? message : `line ${line}: ${message}`);
