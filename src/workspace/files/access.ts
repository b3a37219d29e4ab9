import { accessSync, constants, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, posix, relative } from 'node:path';
import { isSecretsFile, isWithin } from '../../core/rules/paths.ts';
import { plainText } from '../../core/text/encoding.ts';
import type { Git } from '../git/git.ts';
import { MAX_FILE_BYTES } from './files.ts';
import { foldersAbove, placeInProject, realPath, statAt } from './places.ts';

const MAX_PATH_BYTES = 1000;
const MAX_NAME_BYTES = 255;
/** In any letter case, and with what some file systems ignore in a name. */
const ENGINE_FOLDER = /(^|\/)(\.git|git~1|\.agentic)[. ]*(\/|$)/i;
const INVISIBLE = /\p{Cf}/gu;

/** `unsafe` halts the run, `violation` counts against the attempt, and `refused` only tells the model why. */
export type Denial = { denied: 'unsafe' | 'violation' | 'refused'; why: string };

export const refused = (why: string): Denial => ({ denied: 'refused', why });

function isMalformed(path: string): boolean {
  const isTooLong =
    Buffer.byteLength(path) > MAX_PATH_BYTES ||
    path.split('/').some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES);
  return isTooLong || /[\p{Cc}\\]/u.test(path);
}

function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

/** The hooks folder, and the scripts that its links lead to. Husky points git at `.husky/_`, which runs those in `.husky`. */
export function hookPlaces({ hooksFolder: folder }: Git): string[] {
  const names = statAt(folder)?.isDirectory() ? readdirSync(folder) : [];
  return [
    basename(folder) === '_' ? dirname(folder) : folder,
    ...names.flatMap((name) => realPath(folder, name) ?? []),
  ];
}

/** What a sub-agent may read and write, judged by where a path really leads. */
export class Access {
  readonly #root: string;
  readonly #plan: string | undefined;
  readonly #hooks: string[];
  readonly #seenAt: string;

  /** The rules are the project's at `root`. With `workspace`, they are applied to the files there. */
  constructor(root: string, planPath: string, git: Git | undefined, workspace = { root, seenAt: root }) {
    this.#root = workspace.root;
    this.#seenAt = workspace.seenAt;
    this.#plan = placeInProject(root, planPath)?.toLowerCase();
    this.#hooks = (git ? hookPlaces(git) : []).map((path) => relative(root, path).toLowerCase());
  }

  /** Commands print the paths that they see, and a model repeats them. */
  #placeOf(given: string): string | undefined {
    return placeInProject(this.#root, isWithin(given, this.#seenAt) ? `.${given.slice(this.#seenAt.length)}` : given);
  }

  /** For a path that is known to be real and inside the project. */
  isHidden(path: string): boolean {
    return ENGINE_FOLDER.test(path) || isSecretsFile(path) || path.toLowerCase() === this.#plan;
  }

  toRead(given: string): { path: string } | Denial {
    if (isMalformed(given)) return refused('That is not a valid path. Use forward slashes, relative to the project.');
    const path = this.#placeOf(given);
    if (path === undefined) return refused(`${given} is outside the project.`);
    if (isSecretsFile(path) || isSecretsFile(posix.normalize(given)))
      return refused(`${given} may hold secrets, so it is not shown.`);
    if (this.isHidden(path))
      return refused(`${given} belongs to the plan or to the engine. All that you need of the plan is in your task.`);
    return { path };
  }

  /** A file's text, if a sub-agent may read it. */
  read(given: string): { path: string; text: string } | Denial {
    const place = this.toRead(given);
    if ('denied' in place) return place;
    const file = join(this.#root, place.path);
    const stats = statAt(file);
    if (!stats) return refused(`${given} does not exist.`);
    if (!stats.isFile() || !isReadable(file)) return refused(`${given} is not a file that can be read.`);
    if (stats.size > MAX_FILE_BYTES)
      return refused(`${given} has ${stats.size} bytes, and the limit is ${MAX_FILE_BYTES}.`);
    const text = plainText(readFileSync(file));
    return text === undefined ? refused(`${given} is a binary file.`) : { path: place.path, text };
  }

  toWrite(given: string): { path: string } | Denial {
    const path = given.includes('\0') ? '' : this.#placeOf(given);
    if (path === undefined) return { denied: 'unsafe', why: `${given} is outside the project.` };
    if (
      [path, given].some((one) =>
        ENGINE_FOLDER.test(relative(this.#seenAt, posix.resolve(this.#seenAt, one)).replace(INVISIBLE, '')),
      )
    ) {
      return { denied: 'unsafe', why: `${given} is in a folder that belongs to git or to the engine.` };
    }
    if (path !== '' && this.#hooks.some((place) => isWithin(path.toLowerCase(), place)))
      return { denied: 'unsafe', why: `${given} is one of git's hooks, or in their folder.` };
    if (path.toLowerCase() === this.#plan)
      return { denied: 'violation', why: `${given} is the plan, which only the user edits.` };
    if (isMalformed(given) || path === '')
      return refused('That is not a valid path. Use forward slashes, relative to the project.');
    if (isSecretsFile(path)) return refused(`${given} may hold secrets, so it cannot be patched.`);
    return this.#obstacleTo(path) ?? { path };
  }

  #obstacleTo(path: string): Denial | undefined {
    const at = (place: string): string => join(this.#root, place);
    const stats = statAt(at(path));
    if (stats && !(stats.isFile() && isReadable(at(path))))
      return refused(`${path} is not an ordinary, readable file.`);
    if (stats && stats.size > MAX_FILE_BYTES)
      return refused(`${path} has ${stats.size} bytes, and the limit is ${MAX_FILE_BYTES}.`);
    const nested = foldersAbove(path).find((folder) => statAt(at(`${folder}/.git`)));
    if (nested) return refused(`${nested} is a repository of its own, which this run cannot commit to.`);
    const folder = foldersAbove(path).find((one) => statAt(at(one))) ?? '.';
    return statAt(at(folder))?.isDirectory()
      ? undefined
      : refused(`${folder} is a file, so nothing can be created under it.`);
  }
}
