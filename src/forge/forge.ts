import type { Comment } from '../core/pull-request/comments.ts';

export type PullRequest = {
  number: number;
  url: string;
  state: 'open' | 'closed' | 'merged';
  author: string;
  base: string;
  title: string;
  body: string;
  isDraft: boolean;
};

export type Description = Pick<PullRequest, 'title' | 'body' | 'isDraft'>;

/** A check that is `undecided` is still running, or was cancelled or skipped. `log` gives nothing if the forge has none. */
export type Check = {
  name: string;
  state: 'passed' | 'failed' | 'undecided';
  summary: string;
  log: () => Promise<string>;
};

/** One repository on GitHub or Gitea. Each call may throw a `ForgeError`. */
export type Forge = {
  /** `isReadOnly` is set only if the forge says that the token may not push. */
  repository(): Promise<{ defaultBranch: string; isReadOnly: boolean }>;
  /** Throws unless the token may read pull requests and their comments. */
  assertReadable(): Promise<unknown>;
  isWriter(login: string): Promise<boolean>;
  issue(
    number: number,
  ): Promise<{ title: string; body: string; author: string; isOpen: boolean; isPullRequest: boolean }>;
  /** From a branch of this repository, and not of a fork. The newest comes first. */
  pullRequestsFrom(branch: string): Promise<PullRequest[]>;
  pullRequest(number: number): Promise<PullRequest>;
  open(branch: string, base: string, description: Description): Promise<PullRequest>;
  update(pull: PullRequest, description: Description): Promise<void>;
  comments(number: number): Promise<Comment[]>;
  resolvedAmong(number: number, comments: readonly Comment[]): Promise<Comment[]>;
  reply(number: number, to: Comment, text: string): Promise<void>;
  /** The latest result of each. */
  checks(commit: string): Promise<Check[]>;
};

/** A failure that `mayPass` is worth another try, though not before `untilMs`. */
export class ForgeError extends Error {
  readonly status: number | undefined;
  readonly mayPass: boolean;
  readonly untilMs: number | undefined;

  constructor(message: string, { status, mayPass = false, untilMs }: Partial<Omit<ForgeError, keyof Error>> = {}) {
    super(message);
    this.status = status;
    this.mayPass = mayPass;
    this.untilMs = untilMs;
  }
}

/** For `catch`: what the forge does not have, or does not show to this token, is `fallback`. */
export const orIfMissing =
  <Value>(fallback: Value) =>
  (error: unknown): Value => {
    if (error instanceof ForgeError && !error.mayPass && [403, 404, 410].includes(error.status ?? 0)) return fallback;
    throw error;
  };
