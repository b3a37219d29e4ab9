import type { AttemptKey } from '../../machines/vocabulary.ts';
import type { Agent } from '../agents/agent.ts';
import type { Connection } from '../models/connect.ts';
import type { Layout } from '../persistence/layout.ts';
import type { Effect } from '../persistence/runtime.ts';
import type { Store } from '../persistence/store.ts';
import type { RunRecord } from '../persistence/tables/run.ts';
import type { Secrets } from '../rules/secrets.ts';
import type { Settings } from '../settings/settings.ts';
import type { Workers } from '../temporal/workers.ts';
import type { Access } from '../workspace/access.ts';
import type { Git } from '../workspace/git/git.ts';
import type { Strays } from '../workspace/strays.ts';
import type { Tester } from '../workspace/tester.ts';
import type { Classifier } from './classifier/classifier.ts';
import type { Source } from './run/source.ts';
import type { Listener } from './stages/hearing.ts';
import type { Librarian } from './sub-agent/librarian.ts';
import type { Venue } from './venue.ts';
import type { Workshops } from './workshops.ts';

/** The store and the project's files: enough to put an attempt's changes right, with no model. */
export type Checkout = { root: string; store: Store; git: Git | undefined };

/** Everything that the actors of one run work with. */
export type Scope = Checkout & {
  run: RunRecord;
  settings: Settings;
  model: Connection;
  /** The models for a task's second attempt, its third, and so on. The last one stays. */
  retryModels: Connection[];
  reviewModel: Connection;
  /** Makes the attempts in the model's place, if there is one. */
  agent: Agent | undefined;
  /** The user's own project, with the plan and `.agentic/`. */
  layout: Layout;
  /** How long processes have been at work on the run, this one included. */
  workedMs: () => number;
  source: Source;
  workshops: Workshops;
  librarian: Librarian;
  tester: Tester;
  venue: Venue;
  /** Set if commands run on other machines. */
  workers: Workers | undefined;
  strays: Strays;
  access: Access;
  secrets: Secrets;
  classifier: Classifier;
  /** Unset if nobody can type to this process. */
  listener: Listener | undefined;
};

/** Carries out one of a machine's effects. It may run again after a crash, so it must be safe to repeat. */
export type Actor<Logic> = (scope: Scope, ...args: Parameters<Effect<Logic>>) => ReturnType<Effect<Logic>>;

/** How events name an attempt: by the task's number in the plan, which is what people know it by. */
export const inAttempt = (store: Store, { task, attempt }: AttemptKey): AttemptKey => ({
  task: store.tasks.get(task).number,
  attempt,
});
