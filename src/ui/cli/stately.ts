import type { InspectionEvent } from 'xstate';
import { printError } from './display/output.ts';

export type StatelyFlags = { stately?: boolean; statelyUrl?: string };

/** Does `work` with an observer for its machines, if one was asked for, after saying what that will be shown. */
export async function watchedByStately<Result>(
  { stately, statelyUrl }: StatelyFlags,
  work: (inspect?: (event: InspectionEvent) => void) => Promise<Result>,
): Promise<Result> {
  if (!stately && statelyUrl === undefined) return work();
  const { HOSTED_PAGE, openBridge } = await import('../inspector/stately.ts');
  const page = statelyUrl ?? HOSTED_PAGE;
  const bridge = await openBridge(page);
  printError(
    `${page} will see the machines' definitions, their states and counters, and the names of their events. It gets no text of yours: no plan, file, prompt or key. Nothing is sent until you open ${bridge.url}`,
  );
  return work(bridge.inspect).finally(bridge.close);
}
