// What a coordinator and a worker say to each other. They may be of different releases, so fields are only ever added.
import { z } from 'zod';
import { SetupChoice } from '../../core/settings/settings.ts';

export const REFS = 'refs/agentic-flow';
/** Temporal takes 2 MiB. A longer reply travels through the git remote. */
export const MAX_INLINE_BYTES = 1024 * 1024;
export const MAX_REPLY_BYTES = 128 * 1024 * 1024;

const texts = z.array(z.string());

export const Job = z.object({
  /** As `repositoryOf` names it. A worker fetches from its own URL for that, and from no other. */
  repository: z.string(),
  ref: z.string().regex(/^refs\/agentic-flow(\/\w+)+$/),
  tree: z.string().regex(/^[0-9a-f]{40,64}$/),
  /** The project's folder in the repository. */
  prefix: z.string(),
  kind: z.enum(['test', 'setup']),
  command: z.string(),
  /** The files whose contents are wanted back, if the command changes them. */
  writes: texts,
  /** The manifests that the run has edited. Their dependencies are installed, wherever they are. */
  manifests: texts,
  settings: z.object({
    testTimeout: z.number().positive(),
    junitReports: texts,
    setup: z.array(SetupChoice).optional(),
    network: z.boolean(),
    /** With a network, what it is confined to: these beside the public hosts. If unset, it is open. */
    hosts: texts.optional(),
    needsSandbox: z.boolean(),
  }),
});
export type Job = z.infer<typeof Job>;

export const Reply = z.object({
  worker: z.string(),
  exitCode: z.int().nullable(),
  durationMs: z.int(),
  output: z.string(),
  blocked: texts.optional(),
  results: z
    .object({
      passed: texts,
      unnamedPasses: z.int(),
      skipped: texts,
      failed: z.array(z.object({ name: z.string(), message: z.string(), isLoadError: z.boolean() })),
    })
    .nullable(),
  /** `file` is there for those that were wanted, and null for one that is gone. */
  changed: z.array(
    z.object({ path: z.string(), file: z.object({ base64: z.string(), isProgram: z.boolean() }).nullish() }),
  ),
});
export type Reply = z.infer<typeof Reply>;

/** With no `reply`, that is the one file of a commit at `replyRefOf(job)`. */
export type JobAnswer = { reply?: Reply };

export type Activities = { carryOut(job: Job): Promise<JobAnswer> };

export const replyRefOf = ({ ref }: Job): string => `${ref}_reply`;

/** One name for a repository, whether a machine reaches it by SSH or HTTPS, and with no user or password in it. */
export function repositoryOf(url: string): string {
  const [, host = '', path = url] =
    /^[\w+]+:\/\/(?:[^/]*@)?([^/]*?)(?::\d+)?(\/.*)$/.exec(url) ?? /^(?:[^/@]*@)?([^/:]+):(.*)$/.exec(url) ?? [];
  return `${host.toLowerCase()}/${path.replace(/^\/+|\/?\.git\/*$|\/+$/g, '')}`;
}
