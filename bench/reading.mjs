// Reading a plan: ten times the tasks should take about ten times as long.
import { readPlan } from '../dist/src/core/plan/read.js';
import { medians, report, timeMs } from './measure.mjs';

const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1);
const LAYOUTS = {
  headings: (count) =>
    numbers(count)
      .map(
        (n) => `## Task ${n}: Write part ${n}\n\nFiles: \`src/${n}.js\`\nDepends: ${n - 1 || 'none'}\n\nSome text.\n`,
      )
      .join('\n'),
  boxes: (count) =>
    numbers(count)
      .map((n) => `- [ ] T${n} [P] Write \`src/${n}.js\`\n  - [ ] A step`)
      .join('\n'),
  JSON: (count) =>
    JSON.stringify({ tasks: numbers(count).map((id) => ({ id, title: `Write part ${id}`, status: 'pending' })) }),
};

export default async function reading() {
  for (const [name, planOf] of Object.entries(LAYOUTS)) {
    const [short, long] = [1000, 10_000].map((count) => Buffer.from(planOf(count)));
    const ms = await medians(5, {
      short: () => timeMs(() => readPlan(short)),
      long: () => timeMs(() => readPlan(long)),
    });
    report(
      `reading 10000 tasks against 1000, as ${name}`,
      ms.long / ms.short,
      { atMost: 15 },
      `${ms.long.toFixed()} and ${ms.short.toFixed()} ms`,
    );
  }
}
