import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import Mustache from 'mustache';
import { z } from 'zod';
import type { ToolDefinition } from '../core/conversation/conversation.ts';

const files = new Map<string, string>();

export function promptFile(name: string): string {
  const text = files.get(name) ?? readFileSync(createRequire(import.meta.url).resolve(`#prompts/${name}`), 'utf8');
  files.set(name, text);
  return text;
}

/** Fills in a file of prompts/. Values go in as they are, and are never themselves read as a template. */
export function renderPrompt(name: string, values: Record<string, unknown> = {}): string {
  const template = promptFile(`${name}.md`);
  const missing = Mustache.parse(template).find(([kind, variable]) => kind !== 'text' && !(variable in values));
  if (missing) throw new Error(`The prompt ${name} needs a value for ${missing[1]}`);
  return Mustache.render(template, values, {}, { escape: String }).trim();
}

type ToolWords = { description: string; parameters: Record<string, string> };

/** A tool as a model is told of it: the schema of its arguments, with the words of prompts/tools.json. */
export function toolDefinition(name: string, schema: z.ZodType): ToolDefinition {
  const { description, parameters }: ToolWords = JSON.parse(promptFile('tools.json'))[name];
  const { properties = {}, required } = z.toJSONSchema(schema, { io: 'input' });
  // Models send null for what they leave out, which is accepted but not advertised.
  const described = Object.entries(properties).map(([key, property]) => {
    const type = typeof property === 'object' ? [(property.anyOf?.[0] ?? property).type].flat()[0] : undefined;
    return [key, { type, description: parameters[key] }];
  });
  return { name, description, parameters: { type: 'object', properties: Object.fromEntries(described), required } };
}
