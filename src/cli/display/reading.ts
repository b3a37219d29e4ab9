import type { Reading } from '../../engine/check.ts';
import type { PlanTask } from '../../plan/plan.ts';
import { oneLine } from '../../text/printable.ts';
import { count } from '../../text/wording.ts';
import { paint, plain } from './output.ts';

function linesOf(task: PlanTask): string[] {
  const facts = [
    task.files.length > 0 && `files: ${task.files.join(', ')}`,
    task.dependsOn && `depends on: ${task.dependsOn.join(', ') || 'none'}`,
    ...task.tests.map((command) => `test: ${command}`),
  ];
  return [
    plain(`${String(task.number).padStart(3)}. ${oneLine(task.title)}`) +
      paint('dim', `  (line ${task.line}${task.done ? ', done' : ''})`),
    ...facts.flatMap((fact) => (fact ? [plain(`       ${fact}`)] : [])),
  ];
}

/** How a plan was read, with every command that it would run. */
export function readingLines({ source, plan, suite }: Reading): string[] {
  const commands =
    suite.length > 0
      ? suite.map((command) => `Every task must pass: ${command}`)
      : ['No test command for the whole plan was found.'];
  return [
    paint('bold', `${source}: ${count(plan.tasks.length, 'task')}`),
    '',
    ...plan.tasks.flatMap(linesOf),
    '',
    ...commands.map(plain),
  ];
}
