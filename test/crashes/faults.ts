// Counts every write that the engine makes, to files, to the store and through processes, and makes one of them fail.
// It works by wrapping Node's and SQLite's own functions, so the product has no switch for it.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { expect } from 'vitest';
import { Database } from '../../src/persistence/database.ts';
import { STATE_HOME } from '../../src/workspace/files/places.ts';
import { scratchFolder } from '../support/project.ts';

const FILE_WRITES = ['writeFileSync', 'renameSync', 'unlinkSync', 'rmSync', 'rmdirSync', 'mkdirSync', 'fsyncSync'];
// Node loads the code behind rmSync on first use, and it would keep the wrappers that it found then.
fs.rmSync(fs.mkdtempSync(resolve(tmpdir(), 'agentic-flow-')), { recursive: true });
const real = { ...fs, spawn: childProcess.spawn, write: Database.prototype.write };

const halfOf = (content) => content.slice(0, content.length >> 1);

/** What a power cut would make of the files: content lasts once it is synced, and a name once its folder is. */
class Disk {
  #paths = new Map();
  #unsyncedContent = new Set();
  /** By path: what was there when its folder was last synced. */
  #unsyncedNames = new Map();
  /** Each is a folder's old path and its new one, the latest first. */
  #unsyncedMoves = [];

  opened(descriptor, path) {
    this.#paths.set(descriptor, resolve(path));
  }

  before(name, [first, second]) {
    const path = this.pathOf(first);
    if (name === 'writeFileSync') this.#unsyncedContent.add(path);
    if (name === 'unlinkSync') this.#remember(path);
    if (name === 'renameSync' && fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory())
      this.#unsyncedMoves = [[path, second], ...this.#unsyncedMoves];
    else if (name === 'renameSync') {
      this.#remember(second);
      if (this.#unsyncedContent.delete(path)) this.#unsyncedContent.add(second);
      else this.#unsyncedContent.delete(second);
    }
    if (name !== 'fsyncSync') return;
    this.#unsyncedContent.delete(path);
    this.#unsyncedMoves = this.#unsyncedMoves.filter(([, to]) => dirname(to) !== path);
    // A folder that is gone for good takes its names with it.
    const standingAbove = (file) => (fs.existsSync(dirname(file)) ? dirname(file) : standingAbove(dirname(file)));
    for (const file of this.#unsyncedNames.keys()) if (standingAbove(file) === path) this.#unsyncedNames.delete(file);
  }

  #remember(path) {
    if (!this.#unsyncedNames.has(path))
      this.#unsyncedNames.set(path, fs.existsSync(path) ? fs.readFileSync(path) : null);
  }

  pathOf = (file) => (typeof file === 'number' ? this.#paths.get(file) : resolve(file));

  copy() {
    const disk = new Disk();
    [disk.#unsyncedContent, disk.#unsyncedNames] = [new Set(this.#unsyncedContent), new Map(this.#unsyncedNames)];
    disk.#unsyncedMoves = this.#unsyncedMoves;
    return disk;
  }

  /** Files come back `empty` if their names got to the disk ahead of their content, and `old` if neither did. */
  losePower(how) {
    // What has been deleted of a folder since it moved stays deleted. That goes on in the background, and may be all of it.
    for (const [from, to] of how === 'old' ? this.#unsyncedMoves : [])
      try {
        if (!fs.existsSync(from)) fs.renameSync(to, from);
      } catch (error) {
        if (error.code !== 'ENOENT') throw error;
      }
    for (const path of this.#unsyncedContent) if (fs.existsSync(path)) fs.truncateSync(path);
    for (const [path, content] of how === 'old' ? this.#unsyncedNames : []) {
      if (content === null) fs.rmSync(path, { force: true });
      else if (fs.existsSync(dirname(path))) fs.writeFileSync(path, content);
    }
  }
}

/**
 * Runs `work`, and fails its write number `at`. After a crash every later write fails too, so that nothing can clean up.
 * On a full disk only that one does, and leaves half of its bytes. Gives the writes that were reached.
 */
export async function withFault({ at = Number.POSITIVE_INFINITY, isCrash = true, powerLoss, onWrite }, work) {
  const writes = [];
  const disk = new Disk();
  let depth = 0;
  const guarded = (name, original) =>
    function (...args) {
      if (depth > 0) return original.apply(this, args);
      const isHit = writes.length + 1 === at;
      if (writes.length < at || !isCrash) writes.push(name);
      depth += name === 'commit' ? 0 : 1;
      try {
        onWrite?.(writes.length, { name, args, disk });
        if (isHit && name === 'writeFileSync') original(args[0], halfOf(args[1]));
        if (isHit || (isCrash && writes.length >= at))
          throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' });
        if (FILE_WRITES.includes(name)) disk.before(name, args);
        return original.apply(this, args);
      } finally {
        depth -= name === 'commit' ? 0 : 1;
      }
    };

  for (const name of FILE_WRITES) fs[name] = guarded(name, real[name]);
  fs.openSync = (path, ...rest) => {
    const descriptor = real.openSync(path, ...rest);
    disk.opened(descriptor, path);
    return descriptor;
  };
  childProcess.spawn = guarded('spawn', real.spawn);
  Database.prototype.write = guarded('commit', real.write);
  syncBuiltinESMExports();
  const outcome = await work().catch((error) => ({ error }));
  for (const name of [...FILE_WRITES, 'openSync']) fs[name] = real[name];
  childProcess.spawn = real.spawn;
  Database.prototype.write = real.write;
  syncBuiltinESMExports();
  if (powerLoss) disk.losePower(powerLoss);
  return { writes, ...outcome };
}

/** A process of its own makes the copy, as closing a database's file here would drop this process's locks on it. */
function copyFolder(from, to) {
  const script = 'rm -rf "$2"; mkdir -p "$1" "$2"; cp -a "$1/." "$2"';
  return childProcess.spawnSync('sh', ['-c', script, 'sh', from, to]).status === 0;
}

/**
 * Runs `work` once, and keeps the project as it is at each write that `wanted` accepts. That spares a run up to each of
 * them. Gives, by the write's number, what puts the project back as a power cut at that write would have left it.
 */
export async function powerCutsDuring(project, wanted, work) {
  const [kept, cuts] = [scratchFolder(), new Map()];
  const workspaces = resolve(project.env.HOME, STATE_HOME);
  const onWrite = (at, { name, args, disk: live }) => {
    if (!wanted(at, name)) return;
    const [disk, half] = [live.copy(), name === 'writeFileSync' && [live.pathOf(args[0]), halfOf(args[1])]];
    expect(copyFolder(project.outside, `${kept}/${at}/project`)).toBe(true);
    // Git may be at work in a workspace, which is only a cache.
    copyFolder(workspaces, `${kept}/${at}/workspaces`);
    cuts.set(at, (powerLoss) => {
      expect(copyFolder(`${kept}/${at}/project`, project.outside)).toBe(true);
      copyFolder(`${kept}/${at}/workspaces`, workspaces);
      fs.rmSync(`${kept}/${at}`, { recursive: true });
      if (half) fs.writeFileSync(...half);
      disk.losePower(powerLoss);
    });
  };
  const { writes, error } = await withFault({ onWrite }, work);
  if (error) throw error;
  return { writes, cuts };
}
