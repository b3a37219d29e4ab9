import { AgenticFlowError } from '../errors.ts';
import { commandsNamedIn } from '../plan/mentions.ts';
import { readPlan } from '../plan/read.ts';
import { fenced } from '../text/wording.ts';
import type { Item } from './contracts.ts';

const TITLE = '# Todo list\n';
const MAX_TITLE_CHARS = 200;

const escaped = (text: string): string => text.replace(/[\\`*_~[\]<>&#]/g, '\\$&');

/** Whether a plan's reader takes the section for one open task, with the item's words as its title. */
function readsBack(section: string, { id, content }: Item): boolean {
  try {
    const [task] = readPlan(Buffer.from(TITLE + section)).tasks;
    const isPlain = task?.id === String(id) && !task.done && !task.isDropped && !task.isOptional && !task.dependsOn;
    return isPlain && [content, content.replaceAll('`', '')].includes(task.title);
  } catch (error) {
    if (error instanceof AgenticFlowError) return false;
    throw error;
  }
}

/** An item as a task of its id. Words that a heading would change, as in "Mark it - done", go below it as they are. */
export function sectionOf(item: Item): string {
  const headed = (title: string): string => `\n## Task ${item.id}: ${title}\n`;
  const headings = item.content.length > MAX_TITLE_CHARS ? [] : [item.content, escaped(item.content)].map(headed);
  const gist = (item.content.match(/[\p{L}\p{N}]{1,30}/gu) ?? []).slice(0, 8).join(' ');
  return (
    headings.find((section) => readsBack(section, item)) ??
    `${headed(`${gist}… (todo ${item.id})`)}\nKind: edit\n\n${fenced(item.content, 'text')}\n`
  );
}

export const planOf = (sections: readonly string[]): string => TITLE + sections.join('');

/** The sections of such a plan, by the ids of their items. */
export const sectionsIn = (plan: string): Map<number, string> =>
  new Map(
    plan.split(/(?<=\n)(?=\n## Task )/).map((section) => [Number(/^\n## Task (\d+)/.exec(section)?.[1]), section]),
  );

/** Whether an item, as a task, would have the engine or its sub-agent run a command of the item's own. */
export function namesACommand(content: string): boolean {
  const { tasks } = readPlan(Buffer.from(planOf([sectionOf({ id: 1, content, complete: false })])));
  return tasks.some(
    ({ title, body, tests, commands }) => [...tests, ...commands, ...[title, body].flatMap(commandsNamedIn)].length > 0,
  );
}
