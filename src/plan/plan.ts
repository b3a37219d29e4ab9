import { AgenticFlowError } from '../errors/error.ts';

export type PlanTask = {
  /** From 1, in plan order. */
  number: number;
  /** What the plan calls the task. */
  id: string;
  title: string;
  line: number;
  body: string;
  done: boolean;
  /** The paths and globs that the task may edit. Empty means the whole project. */
  files: string[];
  tests: string[];
  /** The numbers of the tasks that the plan says must come first. Null if it does not say. */
  dependsOn: number[] | null;
  expectsFailure: boolean;
};

export type Plan = {
  title: string;
  /** The text that every sub-agent is shown. */
  preamble: string;
  tests: string[];
  tasks: PlanTask[];
};

export const planError = (line: number | null, message: string): AgenticFlowError =>
  new AgenticFlowError('BAD_PLAN', line === null ? message : `line ${line}: ${message}`);
