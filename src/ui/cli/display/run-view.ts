import { isPublic } from '../../../engine/queries/events.ts';
import { Activities } from '../../../engine/queries/summary/activities.ts';
import type { RunSummary } from '../../../engine/queries/summary/summary.ts';
import type { LoggedEvent } from '../../../persistence/run/events.ts';
import { plainLines } from './event-lines.ts';
import type { LiveList } from './live.ts';
import { isTerminal, print, printJson } from './output.ts';

/** Shows a run while it goes: as a list that is redrawn in a terminal, as plain lines in a pipe, or as JSON. */
export class RunView {
  readonly #json: boolean;
  readonly #list: LiveList | undefined;
  /** The task that the last heading named. */
  #heading: number | undefined;

  private constructor(json: boolean, list: LiveList | undefined) {
    this.#json = json;
    this.#list = list;
  }

  static async open(json = false, activities = new Activities()): Promise<RunView> {
    return new RunView(json, isTerminal && !json ? new (await import('./live.ts')).LiveList(activities) : undefined);
  }

  get hasList(): boolean {
    return this.#list !== undefined;
  }

  showTasks(summary: RunSummary): void {
    this.#list?.showTasks(summary);
  }

  follow(event: LoggedEvent): void {
    if (event.type === 'task.status') this.#heading = event.task;
    if (this.#list) this.#list.follow(event);
    else if (!this.#json) print(...plainLines(event, this.#heading));
    else if (isPublic(event)) printJson(event);
  }

  end(): void {
    this.#list?.end();
  }
}
