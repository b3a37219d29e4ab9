import type { RootContent } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { toString as textOf } from 'mdast-util-to-string';
import { plainText } from '../text/encoding.ts';
import { runOrder } from './order.ts';
import { type Plan, type PlanTask, planError } from './plan.ts';

const TASK_HEADING = /^task\s+(\d+(?:\.\d+)*)\s*[:.)–—-]?\s*(.*)$/is;
const FIELD = /^\s*(?:[-*+]\s+)?[*_]*(files?|tests?|depends(?: on)?|expect)[*_]*:[*_]*\s*(.*)$/i;

const spansIn = (value: string): string[] =>
  [...value.matchAll(/(`+)(.+?)\1(?!`)/g)].map((span) => span[2]?.trim() ?? '');
const itemsIn = (value: string): string[] =>
  value
    .split(/[,;]|\band\b/)
    .map((item) => item.trim())
    .filter(Boolean);

function fieldsIn(nodes: readonly RootContent[], lines: readonly string[], name: string): string[] {
  return nodes
    .filter((node) => node.type === 'paragraph' || node.type === 'list')
    .flatMap((node) => lines.slice((node.position?.start.line ?? 1) - 1, node.position?.end.line))
    .map((line) => FIELD.exec(line))
    .flatMap((match) => (match?.[1]?.toLowerCase().startsWith(name) && match[2] ? [match[2].trim()] : []));
}

export function readPlan(bytes: Buffer): Plan {
  const text = plainText(bytes);
  if (text === undefined) throw planError(null, 'this is not a text file.');
  const lines = text.split('\n');
  const nodes = fromMarkdown(text).children;
  const lineOf = (node: RootContent | undefined): number => node?.position?.start.line ?? lines.length + 1;
  const isTask = (node: RootContent): boolean => node.type === 'heading' && TASK_HEADING.test(textOf(node));
  const commandsIn = (part: RootContent[]): string[] =>
    fieldsIn(part, lines, 'test').flatMap((value) => (value.includes('`') ? spansIn(value) : [value]));

  const sections = nodes.flatMap((heading, start) => {
    if (heading.type !== 'heading' || !isTask(heading)) return [];
    const endsHere = (node: RootContent): boolean =>
      isTask(node) || (node.type === 'heading' && node.depth <= heading.depth);
    let end = start + 1;
    for (let node = nodes[end]; node && !endsHere(node); node = nodes[end]) end++;
    const [, id = '', title = ''] = TASK_HEADING.exec(textOf(heading)) ?? [];
    return [{ heading, id, title, part: nodes.slice(start + 1, end), endLine: lineOf(nodes[end]) - 1 }];
  });
  const [first] = sections;
  if (!first) throw planError(null, 'no task was found. Start each task with a heading such as "## Task 1: Title".');

  const tasks = sections.map(({ heading, id, title, part, endLine }, index): PlanTask => {
    const depends = fieldsIn(part, lines, 'depends');
    const numberOf = (item: string): number => {
      const number = sections.findIndex((other) => other.id === item.replace(/^task\s*/i, '')) + 1;
      if (number === 0)
        throw planError(lineOf(heading), `task ${id} depends on "${item}", which is no task of this plan.`);
      return number;
    };
    return {
      number: index + 1,
      id,
      title: title || `Task ${id}`,
      line: lineOf(heading),
      body: lines.slice(heading.position?.end.line, endLine).join('\n').trim(),
      done: false,
      files: fieldsIn(part, lines, 'file').flatMap((value) => (value.includes('`') ? spansIn(value) : itemsIn(value))),
      tests: commandsIn(part),
      dependsOn:
        depends.length > 0
          ? depends
              .flatMap(itemsIn)
              .filter((item) => !/^none/i.test(item))
              .map(numberOf)
          : null,
      expectsFailure: fieldsIn(part, lines, 'expect').some((value) => /^fail/i.test(value)),
    };
  });
  runOrder(tasks);

  const above = nodes.slice(0, nodes.indexOf(first.heading));
  const preamble = lines
    .slice(0, lineOf(first.heading) - 1)
    .join('\n')
    .trim();
  return { title: textOf(above.find((node) => node.type === 'heading')), preamble, tests: commandsIn(above), tasks };
}
