import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Reason } from '../../../machines/shared/vocabulary.ts';
import { ERROR_CODES } from '../../../src/core/errors.ts';
import { Misunderstanding, StateFault } from '../../../src/core/todo/contracts.ts';
import { MACHINES } from '../../../src/engine/queries/machines.ts';
import { guidance } from '../../../src/ui/mcp/guidance.ts';
import { TOOLS } from '../../../src/ui/mcp/server.ts';
import { findWorkflow } from '../../../src/ui/mcp/workflows.ts';

const resources = guidance();
const contentsOf = (kind) => resources.filter(({ name }) => name.startsWith(`${kind}/`)).map(({ content }) => content);
const [index, intents, skills] = [resources[0].content, contentsOf('intents'), contentsOf('skills')];
const setOf = (names) => [...new Set(names)].sort();
const CODES = [
  ...ERROR_CODES,
  ...[Reason, Misunderstanding, StateFault].flatMap(({ shape }) => shape.code.options),
  'EXPORT_FAILED',
];

test('each file is listed under its id, and the index says what the intents say', () => {
  for (const [kind, all] of Object.entries({ intents, skills }))
    expect(setOf(readdirSync(`prompts/${kind}`))).toEqual(
      setOf(['index', ...all.map(({ id }) => id)].map((id) => `${id}.json`)),
    );
  expect(index).toEqual({
    intents: intents.map(({ id, problem, skills: { primary } }) => ({ id, problem, primary_skill: primary })),
    quick_match: Object.fromEntries(
      intents.flatMap(({ id, recognition }) => recognition.map((phrase) => [phrase, id])),
    ),
  });
});

test('the guidance names every skill, tool and error code, and no others', () => {
  const tools = skills.flatMap((skill) => Object.entries(skill.tools).flatMap(([name, { next }]) => [name, next]));
  expect(setOf(intents.flatMap((intent) => Object.values(intent.skills).flat()))).toEqual(
    setOf(skills.map(({ id }) => id)),
  );
  expect(setOf(tools)).toEqual(setOf(Object.keys(TOOLS)));
  expect(setOf(skills.flatMap(({ recovery }) => Object.keys(recovery)))).toEqual(setOf(CODES));
});

test('its prose names only tools, arguments, intents and skills that exist', () => {
  const prose = JSON.stringify([intents, skills.map(({ id: _, ...skill }) => Object.values(skill))]);
  const known = Object.entries(TOOLS).flatMap(([name, { input }]) => [name, ...Object.keys(input.shape)]);
  expect(prose.match(/\b[a-z]+_[a-z_]+\b/g).filter((word) => !known.includes(word))).toEqual([]);
  const named = Array.from(prose.matchAll(/the (intent|skill) ([a-z-]+)/g), ([, kind, id]) => `${kind}s/${id}`);
  expect(resources.map(({ name }) => name)).toEqual(expect.arrayContaining(named));
});

test.each([...MACHINES.keys()])(
  'in %s, transitions lead to phases, and each checkpoint can be answered',
  async (id) => {
    const { phases, initialPhase } = await findWorkflow({}, id);
    const regions = MACHINES.get(id).root.type === 'parallel' ? Object.keys(MACHINES.get(id).states) : [];
    const targets = [initialPhase, ...regions, ...phases.flatMap(({ transitions }) => transitions.map(({ to }) => to))];
    expect(setOf(targets)).toEqual(setOf(phases.map((phase) => phase.id)));
    for (const { name, checkpoints } of phases) {
      if (/^paused|^halted|^stuck/.test(name)) expect(checkpoints).toHaveLength(1);
      for (const { options } of checkpoints)
        expect(options.map(({ tool }) => tool in TOOLS || id === 'draft')).toEqual([
          true,
          ...options.slice(1).map(() => true),
        ]);
    }
  },
);
