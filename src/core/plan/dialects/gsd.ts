// GSD's plans. Their tasks look like XML, but hold code with a bare < or &, which no XML parser takes.
import { unescapeAll } from 'markdown-it/lib/common/utils.mjs';
import { oneLine } from '../../text/printable.ts';
import { draftOf, draftTask } from '../draft.ts';
import type { FrontMatter } from '../markdown/front-matter.ts';
import { omissionsIn } from '../markdown/left-out.ts';
import type { Outline } from '../markdown/outline.ts';
import { filesIn, isCommand, ON_ANOTHER_MACHINE, spansIn } from '../mentions.ts';
import type { Draft, DraftTask } from '../plan.ts';
import { standOf } from '../status.ts';

const OPENS = /^\s*<task(\s[^>]*)?>/;
/** A check that is put in words, such as "npm test passes", is for the sub-agent to read. */
const PROSE =
  /\s(pass(es)?|succeeds|returns|shows|should|exits|works|runs|prints|compiles|completes|outputs|finds|with|and|without)\b|\s[-–—→]+\s|\s\(/;
const SERVES = /\b(dev|start|serve|watch)\b/;

const decoded = (text: string): string => text.replace(/&#?\w+;/g, unescapeAll);

function contentOf(xml: string, tag: string): string {
  const start = xml.indexOf(`<${tag}>`);
  const end = xml.indexOf(`</${tag}>`, start);
  return start < 0 || end < 0 ? '' : decoded(xml.slice(start + tag.length + 2, end)).trim();
}

function commandsIn(xml: string): string[] {
  const automated = contentOf(xml, 'automated').replace(/\\\n\s*/g, '');
  const lines = (automated || contentOf(xml, 'verify')).split('\n').map((line) => line.trim().replace(/^- /, ''));
  // A script of several lines cannot be taken apart.
  if (automated && lines.length > 1 && !lines.every(isCommand)) return [];
  const commands = lines.flatMap((line) => {
    const isAlone = /^(Run:? )?`[^`]+`( (passes|succeeds)\b.*|\.)?$/.test(line);
    return isAlone ? spansIn(line).slice(0, 1) : line.includes('`') || (!automated && PROSE.test(line)) ? [] : line;
  });
  return commands.filter(
    (command) =>
      isCommand(command) && !ON_ANOTHER_MACHINE.test(command) && !SERVES.test(command.replace(/\S*[/'"]\S*/g, '')),
  );
}

function taskOf(xml: string, line: number, isPlanDone: boolean): DraftTask {
  const attribute = (name: string): string =>
    new RegExp(`\\b${name}="([^"]*)"`).exec(OPENS.exec(xml)?.[0] ?? '')?.[1] ?? '';
  const name =
    ['name', 'title', 'what-built', 'decision', 'action'].map((tag) => contentOf(xml, tag)).find(Boolean) ??
    attribute('name');
  const [label = '', id] = /^Task ([\w.]+?)\s*[:.–—-]\s+/.exec(name) ?? [];
  const isCheckpoint = attribute('type').startsWith('checkpoint');
  return draftTask({
    id,
    title: oneLine(name.slice(label.length), 300) || `The task at line ${line}`,
    body: xml
      .replace(OPENS, '')
      .replace(/<\/task>[\s\S]*/, '')
      .trim(),
    line,
    kind: isCheckpoint ? 'manual' : 'edit',
    done: isPlanDone || standOf(attribute('status')) === 'done',
    files: contentOf(xml, 'files')
      .split(/[,\n]/)
      .flatMap((entry) => filesIn(`\`${entry.trim().replace(/^- /, '').split(' ')[0]}\``)),
    tests: isCheckpoint ? [] : commandsIn(xml),
  });
}

export function readGsdPlan(outline: Outline, matter: FrontMatter): Draft | undefined {
  const { lines } = outline;
  const starts = lines.flatMap((text, line) => (OPENS.test(text) ? line : []));
  // A document that only quotes the format has it in a fence.
  const firstFence = lines.slice(0, starts[0]).filter((text) => /^\s*```/.test(text)).length;
  if (starts.length === 0 || firstFence % 2 === 1) return undefined;
  const spans = starts.map((line, index) => {
    const own = lines.slice(line, starts[index + 1]);
    return { line, end: line + (own.findIndex((text) => text.includes('</task>')) + 1 || own.length) };
  });
  const around = [...lines.slice(matter.end, starts[0]), ...lines.slice(spans.at(-1)?.end)].join('\n');
  const isPlanDone = standOf(matter.text('status')) === 'done';
  return draftOf({
    dialect: 'gsd',
    title: oneLine(contentOf(around, 'objective').split('\n')[0] ?? '', 200),
    preamble: around.replace(/<\/?tasks>|<(execution_context|output)>[\s\S]*?<\/\1>/g, '').trim(),
    tasks: spans.map(({ line, end }) => taskOf(lines.slice(line, end).join('\n'), line + 1, isPlanDone)),
    leftOut: omissionsIn(outline, spans, '<task> elements'),
  });
}
