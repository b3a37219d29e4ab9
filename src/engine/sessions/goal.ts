import { resolve } from 'node:path';
import { badUsage } from '../../core/errors/error.ts';
import { isSecretsFile } from '../../core/rules/paths.ts';
import type { Layout } from '../../persistence/layout.ts';
import { readText } from '../../workspace/files/files.ts';
import { realPath, statAt } from '../../workspace/files/places.ts';
import { openItems } from './todo-plan.ts';

const MAX_GOAL_CHARS = 100_000;
const LOOKS_LIKE_A_FILE = /^\S+\.(md|markdown|txt|rst)$/i;

function wordsOrFile({ root }: Layout, given: string): string {
  const path = given.length < 1000 && !given.includes('\0') ? realPath(root, given) : undefined;
  if (path === undefined || !statAt(path)?.isFile()) {
    if (LOOKS_LIKE_A_FILE.test(given)) throw badUsage(`The goal ${given} cannot be read: there is no such file.`);
    return given;
  }
  if (isSecretsFile(path) || isSecretsFile(resolve(root, given)))
    throw badUsage(`${given} may hold secrets, so it is not sent to a model.`);
  const text = readText(root, path);
  if (text === undefined) throw badUsage(`The goal ${given} cannot be read as text.`);
  return text;
}

/** The goal in words: those given, those of the file that they name, or the open items of the todo list. */
export function readGoal(layout: Layout, { goal, todo }: { goal?: string; todo?: boolean }): string | undefined {
  if (todo && goal !== undefined) throw badUsage('Give a goal, or --todo, but not both.');
  if (!todo && goal === undefined) return undefined;
  const text = (
    goal === undefined
      ? openItems(layout)
          .map(({ content }) => `- ${content}`)
          .join('\n')
      : wordsOrFile(layout, goal)
  ).trim();
  if (text === '') throw badUsage('The goal is empty. Say what is to be built.');
  if (text.length > MAX_GOAL_CHARS)
    throw badUsage(`The goal has ${text.length} characters, and the limit is ${MAX_GOAL_CHARS}.`);
  return text;
}
