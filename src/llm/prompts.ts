import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import Mustache from 'mustache';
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

export const toolDefinitions = (): ToolDefinition[] => JSON.parse(promptFile('tools.json'));
