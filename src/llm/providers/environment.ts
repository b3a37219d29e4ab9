// The variables that models and agents are given: the process's own, those of --env-file, and `${NAME}` in settings.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { AgenticFlowError, badSettings, messageOf } from '../../core/errors/error.ts';
import type { Environment } from '../../core/rules/secrets.ts';
import { type Overrides, VARIABLE } from '../../core/settings/settings.ts';
import { requiredText } from '../../core/text/encoding.ts';

const LABEL_NAME = /(^|_)(user|(user|log|host)?name|home|pwd|team|project|org|email|region|env|version)(_id)?$/i;
const TOKEN = /^(?=.*\d)[\w+=-]{20,}$/;

const isLabel = (name: string, value = ''): boolean => LABEL_NAME.test(name) && !TOKEN.test(value);

function readEnvFile(root: string, path: string): Environment {
  try {
    return { ...parseEnv(requiredText(readFileSync(resolve(root, path)))) };
  } catch (error) {
    throw badSettings(`The environment file ${path} cannot be read: ${messageOf(error)}`);
  }
}

/** A variable that is set already wins over the file's. */
export const withEnvFile = (root: string, { envFile }: Overrides, env: Environment): Environment =>
  envFile === undefined
    ? env
    : { ...readEnvFile(root, envFile), ...Object.fromEntries(Object.entries(env).filter(([, value]) => value)) };

/** Puts each variable's value in the place of its `${NAME}`, at any depth. */
export function expanded<Fields extends object>(fields: Fields, env: Environment): Fields {
  const valueOfVariable = (_: string, name: string): string => {
    if (!env[name])
      throw new AgenticFlowError('NO_KEY', `The setting "headers" or "body" needs the variable ${name}. Set it.`);
    return env[name];
  };
  return JSON.parse(JSON.stringify(fields), (_, value) =>
    typeof value === 'string' ? value.replace(VARIABLE, valueOfVariable) : value,
  );
}

/** What is for the model alone, as variables. Those that headers and body fields take count as keys, unless they are labels. */
export function credentialsOf(root: string, overrides: Overrides, env: Environment): Environment {
  const all = withEnvFile(root, overrides, env);
  const names = Array.from(
    JSON.stringify([overrides.headers, overrides.body]).matchAll(VARIABLE),
    ([, name = '']) => name,
  );
  return {
    ...all,
    ...Object.fromEntries(
      names.filter((name) => !isLabel(name, all[name])).map((name) => [`${name}_API_KEY`, all[name]]),
    ),
  };
}
