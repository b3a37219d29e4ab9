import { basename } from 'node:path';
import { fingerprintOf } from '../../actors/land/commit-message.ts';
import type { Plan } from '../../core/plan/plan.ts';
import { commitsOfRun, type RunCommit } from '../../workspace/git/commit.ts';
import type { Git } from '../../workspace/git/git.ts';

/**
 * By number: the tasks that earlier runs of this plan have committed to the branch. Plans share tasks such as "Run the
 * linter", so a run counts only if most of its commits are for tasks of this plan.
 */
export async function recogniseTasks(git: Git, source: string, { tasks }: Plan): Promise<Map<number, RunCommit>> {
  const commits = await commitsOfRun(git);
  const fingerprints = new Set(tasks.map(fingerprintOf));
  const leads = new Map<string, number>();
  for (const [fingerprint, ofTask] of commits)
    for (const commit of ofTask) {
      const isOfPlan = commit.source === basename(source) && fingerprints.has(fingerprint);
      leads.set(commit.run, (leads.get(commit.run) ?? 0) + (isOfPlan ? 1 : -1));
    }
  for (const [fingerprint, ofTask] of commits)
    commits.set(
      fingerprint,
      ofTask.filter(({ run }) => (leads.get(run) ?? 0) > 0),
    );
  return new Map(
    tasks.flatMap((task) => {
      const commit = commits.get(fingerprintOf(task))?.shift();
      return commit && !task.done ? [[task.number, commit]] : [];
    }),
  );
}
