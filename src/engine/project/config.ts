import { existsSync, readFileSync } from 'node:fs';
import { badSettings, messageOf } from '../../core/errors/error.ts';
import { type Overrides, parseOverrides } from '../../core/settings/settings.ts';
import { plainText } from '../../core/text/encoding.ts';
import type { Layout } from '../../persistence/layout.ts';

const NAME = '.agentic/config.json';

export function readConfig(layout: Layout): Overrides {
  if (!existsSync(layout.config)) return {};
  let json: unknown;
  try {
    json = JSON.parse(plainText(readFileSync(layout.config))?.trim() || '{}');
  } catch (error) {
    throw badSettings(`${NAME} cannot be read as JSON: ${messageOf(error)}`);
  }
  return parseOverrides(json, NAME);
}
