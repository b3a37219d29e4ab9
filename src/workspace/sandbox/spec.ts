import type { Environment } from '../../core/rules/secrets.ts';
import type { Settings } from '../../core/settings/settings.ts';
import type { Entry } from '../exec/runner.ts';
import type { Backend } from './backends.ts';

/** The project as commands are to see it. */
export type View = {
  /** Where its files are, and where commands see them. Without mounts, those are one place. */
  files: string;
  seenAt: string;
  cwd: string;
  job: number;
  entry?: Entry;
  /** What tests and the shell are not to write, although it may lie in there. */
  guarded: readonly string[];
  /** The user's git objects, and where a mount is to show them. */
  borrowed?: { source: string; at: string };
  /** The secrets files that git does not track, from `files`. */
  secretsFiles: () => readonly string[];
};

/** What is to run, with the further `programs` and the `writable` paths that it needs. The latter may begin with `~`. */
export type Use = {
  kind: 'test' | 'setup' | 'shell' | 'hook' | 'agent';
  /** Set if it is to have the secrets files and the network that tests have. */
  isLikeTests?: boolean;
  programs?: readonly string[];
  writable?: readonly string[];
};

export type SandboxSpec = {
  backend: Backend;
  settings: Pick<Settings, 'network' | 'sandboxReadable' | 'sandboxWritable'>;
  env: Environment;
  /** The variables that look like secrets, with their values. */
  withheld: Environment;
  /** The user's own project, the top of its repository, and the run's checkout of that. */
  root: string;
  top: string;
  checkout: string;
  tools: readonly string[];
  /** The packages outside the repository that it depends on. */
  pathDependencies: readonly string[];
  view: View;
};
