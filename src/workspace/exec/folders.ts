// The folders of a project that may hold a package.
import { join } from 'node:path';
import { managerIn } from '../../core/gate/definition.ts';
import { isToolFolder } from '../../core/rules/artifacts.ts';
import { quote } from '../../core/rules/commands.ts';
import { readText } from '../files/files.ts';
import { entriesOf } from '../files/listing.ts';

const MAX_FOLDERS = 60;
/** These hold a package each, one level further down. */
const GROUPS = /^(apps|packages|services|libs|crates)$/;
const NOT_THE_PRODUCT =
  /^(docs?|examples?|samples?|demos?|templates?|fixtures?|tests?|e2e|bench\w*|third.party|external|tools|scripts|site|website|src|lib)$/i;

export class Folder {
  readonly root: string;
  readonly path: string;
  readonly names: string[];

  constructor(root: string, path: string) {
    this.root = root;
    this.path = path;
    this.names = entriesOf(join(root, path)).map(({ name }) => name);
  }

  has(...names: string[]): boolean {
    return names.some((name) => this.names.includes(name));
  }

  text(name: string): string {
    return (this.has(name) && readText(this.root, join(this.path, name))) || '';
  }

  child(name: string): Folder {
    return new Folder(this.root, join(this.path, name));
  }

  children(): Folder[] {
    const entries = entriesOf(join(this.root, this.path)).filter(
      (entry) => entry.isDirectory() && !isToolFolder(entry.name),
    );
    return entries.slice(0, MAX_FOLDERS).map(({ name }) => this.child(name));
  }

  /** Whether there is a file with such a name, here or a few folders down. */
  holds(pattern: RegExp, depth = 3): boolean {
    return (
      this.names.some((name) => pattern.test(name)) ||
      (depth > 0 && this.children().some((child) => child.holds(pattern, depth - 1)))
    );
  }

  /** A command that runs here. */
  running(command: string): string {
    return this.path === '.' ? command : `cd ${quote(this.path)} && ${command}`;
  }
}

export const managerOf = (folder: Folder): string =>
  [folder, new Folder(folder.root, '.')]
    .map((one) => managerIn((name) => (one.has(name) ? one.text(name) : undefined)))
    .find(Boolean) ?? 'npm';

/** The project's top, and the folders that may be packages of their own. A submodule is another project. */
export function foldersOf(root: string): Folder[] {
  const top = new Folder(root, '.');
  const inner = top.children().filter(({ path }) => !NOT_THE_PRODUCT.test(path));
  const all = inner.flatMap((folder) => (GROUPS.test(folder.path) ? folder.children() : folder));
  return [top, ...all.filter((folder) => !folder.has('.git')).slice(0, MAX_FOLDERS)];
}
