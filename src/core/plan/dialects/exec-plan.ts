// Codex's ExecPlans. Only their Progress list says what is done, and the other sections describe the same work.
import { asTask, boxesUnder, type Finding } from '../markdown/found.ts';
import type { Outline } from '../markdown/outline.ts';

const OWN_SECTIONS = /^\P{L}*(plan of work|concrete steps|decision log|surprises (&|and) discoveries)/iu;
const TIMESTAMP = /^\(?\d{4}-\d\d-\d\d[^)]{0,30}\)[\s:–—-]*/;

export function findExecPlanTasks({ nodes }: Outline): Finding | undefined {
  const headings = nodes.filter(({ type }) => type === 'heading');
  const progress = headings.find(({ text }) => /^\P{L}*progress$/iu.test(text));
  if (!progress || !headings.some(({ text }) => OWN_SECTIONS.test(text))) return undefined;
  const found = boxesUnder(progress, nodes)
    .map(asTask)
    .map((task) => ({ ...task, title: task.title.replace(TIMESTAMP, '') }));
  const notes = headings.filter(({ line, depth }) => line >= progress.end && depth === progress.depth);
  return found.length > 0
    ? { name: 'execplan', what: 'boxes under "Progress"', dialect: 'execplan', found, notes }
    : undefined;
}
