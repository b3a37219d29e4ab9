import { z } from 'zod';
import { promptFile } from '../../llm/prompts.ts';

const id = z.string().regex(/^[a-z-]+$/);
const sentences = z.array(z.string()).min(1);

const IntentIndex = z.strictObject({
  intents: z.array(z.strictObject({ id, problem: z.string(), primary_skill: id })),
  quick_match: z.record(z.string(), id),
});

const Intent = z.strictObject({
  id,
  problem: z.string(),
  recognition: sentences,
  skills: z.strictObject({ primary: id, supporting: z.array(id) }),
  flow: sentences,
  outcome: z.string(),
});

const SkillIndex = z.strictObject({ skills: z.array(z.strictObject({ id, purpose: z.string() })) });

const Skill = z.strictObject({
  id,
  execution_pattern: sentences,
  tools: z.record(z.string(), z.strictObject({ when: z.string(), next: z.string() })),
  state: z.string(),
  interpretation: z.record(z.string(), z.string()),
  recovery: z.record(z.string(), z.string()),
});

type Resource = { uri: string; name: string; description: string; content: object };

const read = <Value>(file: string, schema: z.ZodType<Value>): Value =>
  schema.parse(JSON.parse(promptFile(`${file}.json`)));

/** The intents and skills of prompts/, checked. Only what an index lists is ever read. */
export function guidance(): Resource[] {
  const [intents, skills] = [read('intents/index', IntentIndex), read('skills/index', SkillIndex)];
  const resource = (name: string, description: string, content: object): Resource => ({
    uri: `workflow://${name}`,
    name,
    description,
    content,
  });
  return [
    resource('intents', 'Start here: what a person may want, and the skill for each', intents),
    ...intents.intents.map((intent) =>
      resource(`intents/${intent.id}`, intent.problem, read(`intents/${intent.id}`, Intent)),
    ),
    resource('skills', 'The ways of using the tools', skills),
    ...skills.skills.map((skill) => resource(`skills/${skill.id}`, skill.purpose, read(`skills/${skill.id}`, Skill))),
  ];
}
