import { readdirSync, readFileSync } from 'node:fs';
import { SaxesParser } from 'saxes';
import { describe, expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { CONTEXTS } from '../../../src/engine/lifecycle/effects.ts';
import { arrowsOf, chartOf, statesUnder } from '../../../src/engine/queries/chart.ts';
import { MACHINES } from '../../../src/engine/queries/machines.ts';
import { svgOf } from '../../../src/ui/charts/svg.ts';
import { Project } from '../../support/project.ts';

const graph = async (...args) => (await new Project({ git: false }).command('graph', ...args)).stdout;

test('every machine has a chart, in the docs too', () => {
  const names = Object.keys(CONTEXTS).sort();
  expect([[...MACHINES.keys()].sort(), readdirSync('docs/charts')]).toEqual([
    names,
    names.map((name) => `${name}.svg`),
  ]);
});

describe.each([...MACHINES])('the %s machine', (name, machine) => {
  const chart = chartOf(machine);

  test('is drawn in the docs as it is today, with each state and arrow', async () => {
    const svg = await graph(name);
    expect(svg === readFileSync(`docs/charts/${name}.svg`, 'utf8'), 'Run "npm run charts".').toBe(true);
    for (const { path } of statesUnder(chart)) expect(svg).toContain(`data-state="${path}"`);
    for (const { from, to } of arrowsOf(chart)) expect(svg).toContain(`data-from="${from.path}" data-to="${to}"`);
  });

  test('comes back the same from its JSON', async () => {
    expect(chartOf(createMachine(JSON.parse(await graph(name, '--format', 'json'))))).toEqual(chart);
  });

  test('has a description for each state, and a name for each guard', () => {
    const states = [chart, ...statesUnder(chart)];
    expect(
      states.filter(
        ({ description, transitions }) =>
          !description || transitions.some(({ guard }) => guard === 'guard' || guard === ''),
      ),
    ).toEqual([]);
  });
});

test('the built command draws the same', async () => {
  const { code, stdout } = await new Project({ git: false }).cli('graph', 'workers');
  expect([code, stdout]).toEqual([0, await graph('workers')]);
});

test('Mermaid gets nested states, labels and ends', async () => {
  const text = await graph('draft', '--format', 'mermaid');
  expect(text).toMatch(/^stateDiagram-v2\n.*state studying \{\n.*\[\*\] --> studying_underWay\n {2}\}/s);
  expect(text).toMatch(/checking --> writing : sound\n.*written --> \[\*\]/s);
});

test('markup in a name, an event or a description is drawn as text', async () => {
  const markup = '<i>"a" & b</i>';
  const states = { [markup]: { description: markup, invoke: { src: markup }, on: { [markup]: 'end' } }, end: {} };
  const svg = await svgOf(chartOf(createMachine({ id: markup, description: markup, initial: markup, states })));
  const [parser, texts] = [new SaxesParser(), []];
  parser.on('text', (text) => texts.push(text.trim()));
  parser.write(svg).close();
  expect([svg.includes('<i>'), texts.filter((text) => text === markup).length]).toEqual([false, 5]);
});
