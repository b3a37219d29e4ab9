import { accessSync, constants, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, posix, relative } from 'node:path';
import { isKeptSecret, isWithin } from '../../core/rules/paths.ts';
import { plainText } from '../../core/text/encoding.ts';
import { type Git, topOf } from '../git/git.ts';
import { MAX_FILE_BYTES } from './files.ts';
import { foldersAbove, placeInProject, realPath, realSpelling, statAt, statByName } from './places.ts';

const MAX_PATH_BYTES = 1000;
const MAX_NAME_BYTES = 255;
/** In any letter case, and with what some file systems ignore in a name. */
const ENGINE_FOLDER = /(^|\/)(\.git|git~1|\.agentic)[. ]*(\/|$)/i;
const INVISIBLE = /\p{Cf}/gu;

/** `unsafe` halts the run, `violation` counts against the attempt, and `refused` only tells the model why. */
export type Denial = { denied: 'unsafe' | 'violation' | 'refused'; why: string; isHook?: true };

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

type Rules = {
  /** The project's folder, and the plan's file. */
  root: string;
  plan: string;
  git: Git | undefined;
  /** The files that only look like secrets. */
  notSecrets: readonly string[];
  /** The file of --env-file, which holds secrets whatever its name. */
  envFile: string | undefined;
  /** The repository's tracked files outside the project, which may be read. Each begins with `../`. */
  siblings: ReadonlySet<string>;
};

/** What a sub-agent may read and write, judged by where a path really leads. */
export class Access {
  readonly #rules: Rules;
  readonly #root: string;
  readonly #plan: string | undefined;
  readonly #envFile: string | undefined;
  readonly #hooks: string[];
  readonly #seenAt: string;

  private constructor(rules: Rules, workspace: { root: string; seenAt: string }) {
    const { root, plan, git, envFile } = rules;
    this.#rules = rules;
    this.#root = workspace.root;
    this.#seenAt = workspace.seenAt;
    this.#plan = placeInProject(root, plan)?.toLowerCase();
    this.#envFile = envFile && placeInProject(root, envFile);
    this.#hooks = (git ? hookPlaces(git) : []).map((path) => relative(root, path).toLowerCase());
  }

  static async of(rules: Omit<Rules, 'siblings'>): Promise<Access> {
    const { root, git } = rules;
    const tracked = git?.prefix ? await git.entries('git ls-files -z -- "$1"', { args: [topOf(git)] }) : [];
    const siblings = new Set(tracked.filter((path) => path.startsWith('../')));
    return new Access({ ...rules, siblings }, { root, seenAt: root });
  }

  /** The same rules, for the files of a workspace. */
  in(workspace: { root: string; seenAt: string }): Access {
    return new Access(this.#rules, workspace);
  }

  /** Commands print the paths that they see, and a model repeats them. */
  #placeOf(given: string): string | undefined {
    return placeInProject(this.#root, isWithin(given, this.#seenAt) ? `.${given.slice(this.#seenAt.length)}` : given);
  }

  /** The tracked files outside the project that are at `path`, or below it. */
  siblingsIn(path: string): string[] {
    return [...this.#rules.siblings].filter((one) => isWithin(one, path) && !this.isHidden(one));
  }

  #siblingAt(given: string): string | undefined {
    const real =
      this.#rules.siblings.size > 0 && realPath(this.#root, isAbsolute(given) ? relative(this.#seenAt, given) : given);
    const path = real ? relative(this.#root, real) : '';
    return this.#rules.siblings.has(path) || this.siblingsIn(path).length > 0 ? path : undefined;
  }

  isSecret(path: string): boolean {
    return path === this.#envFile || isKeptSecret(path, this.#rules.notSecrets);
  }

  /** For a path that is known to be real and inside the repository. */
  isHidden(path: string): boolean {
    return ENGINE_FOLDER.test(path) || this.isSecret(path) || path.toLowerCase() === this.#plan;
  }

  toRead(given: string): { path: string } | Denial {
    if (isMalformed(given)) return refused('That is not a valid path. Use forward slashes, relative to the project.');
    const path = this.#placeOf(given) ?? this.#siblingAt(given);
    if (path === undefined) return refused(`${given} is outside the project.`);
    if (this.isSecret(path) || (!isAbsolute(given) && this.isSecret(posix.normalize(given))))
      return refused(`${given} may hold secrets, so it is not shown.`);
    if (this.isHidden(path))
      return refused(`${given} belongs to the plan or to the engine. All that you need of the plan is in your task.`);
    return { path };
  }

  /** For a path at which there is nothing. Gives the real name of what is there in another case. */
  missing(path: string, given = path): Denial {
    const real = realSpelling(this.#root, path);
    const isMisspelt = real !== path && !this.isHidden(real) && statAt(join(this.#root, real));
    return refused(`${given} does not exist.${isMisspelt ? ` The real name is ${real}.` : ''}`);
  }

  /** A file's text, if a sub-agent may read it. */
  read(given: string): { path: string; text: string } | Denial {
    const place = this.toRead(given);
    if ('denied' in place) return place;
    const file = join(this.#root, place.path);
    const stats = statByName(file);
    if (!stats) return this.missing(place.path, given);
    if (!stats.isFile() || !isReadable(file)) return refused(`${given} is not a file that can be read.`);
    if (stats.size > MAX_FILE_BYTES)
      return refused(`${given} has ${stats.size} bytes, and the limit is ${MAX_FILE_BYTES}.`);
    const text = plainText(readFileSync(file));
    return text === undefined ? refused(`${given} is a binary file.`) : { path: place.path, text };
  }

  toWrite(given: string): { path: string } | Denial {
    const path = given.includes('\0') ? '' : this.#placeOf(given);
    if (path === undefined)
      return this.#siblingAt(given) === undefined
        ? { denied: 'unsafe', why: `${given} is outside the project.` }
        : { denied: 'violation', why: `${given} is outside the project. It may be read, but not edited.` };
    if (path !== '' && this.#hooks.some((place) => isWithin(path.toLowerCase(), place)))
      return { denied: 'unsafe', why: `${given} is one of git's hooks, or in their folder.`, isHook: true };
    if (
      [path, given].some((one) =>
        ENGINE_FOLDER.test(relative(this.#seenAt, posix.resolve(this.#seenAt, one)).replace(INVISIBLE, '')),
      )
    ) {
      return { denied: 'unsafe', why: `${given} is in a folder that belongs to git or to the engine.` };
    }
    if (path.toLowerCase() === this.#plan)
      return { denied: 'violation', why: `${given} is the plan, which only the user edits.` };
    if (isMalformed(given) || path === '')
      return refused('That is not a valid path. Use forward slashes, relative to the project.');
    if (this.isSecret(path)) return refused(`${given} may hold secrets, so it cannot be patched.`);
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
