import { isRunLive, layoutFor, type ProjectOptions, readRun, writeToRun } from '../project/project.ts';

/** Asks a live run to stop once its running tasks have ended, and does not wait for that. */
export function pause(options: ProjectOptions = {}): { isLive: boolean; message: string } {
  const layout = layoutFor(options);
  readRun(layout, () => {});
  if (!isRunLive(layout))
    return { isLive: false, message: 'No process is running the plan, so there is nothing to pause.' };
  writeToRun(layout, ({ journal }) => journal.post({ type: 'WIND_DOWN' }));
  return { isLive: true, message: 'The run will pause after its current task.' };
}
