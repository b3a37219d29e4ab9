// Counts every write that the engine makes, to files, to the store and through processes, and makes one of them fail.
// It works by wrapping Node's and SQLite's own functions, so the product has no switch for it.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { Database } from '../../src/persistence/database.ts';

const FILE_WRITES = ['writeFileSync', 'renameSync', 'unlinkSync', 'rmSync', 'rmdirSync', 'mkdirSync', 'fsyncSync'];
// Node loads the code behind rmSync on first use, and it would keep the wrappers that it found then.
fs.rmSync(fs.mkdtempSync(resolve(tmpdir(), 'agentic-flow-')), { recursive: true });
const real = { ...fs, spawn: childProcess.spawn, write: Database.prototype.write };

/** What a power cut would make of the files: content lasts once it is synced, and a name once its folder is. */
class Disk {
  #paths = new Map();
  #unsyncedContent = new Set();
  /** By path: what was there when its folder was last synced. */
  #unsyncedNames = new Map();

  opened(descriptor, path) {
    this.#paths.set(descriptor, resolve(path));
  }

  before(name, [first, second]) {
    const path = typeof first === 'number' ? this.#paths.get(first) : resolve(first);
    if (name === 'writeFileSync') this.#unsyncedContent.add(path);
    if (name === 'unlinkSync') this.#remember(path);
    if (name === 'renameSync') {
      this.#remember(second);
      if (this.#unsyncedContent.delete(path)) this.#unsyncedContent.add(second);
      else this.#unsyncedContent.delete(second);
    }
    if (name !== 'fsyncSync') return;
    this.#unsyncedContent.delete(path);
    // A folder that is gone for good takes its names with it.
    const standingAbove = (file) => (fs.existsSync(dirname(file)) ? dirname(file) : standingAbove(dirname(file)));
    for (const file of this.#unsyncedNames.keys()) if (standingAbove(file) === path) this.#unsyncedNames.delete(file);
  }

  #remember(path) {
    if (!this.#unsyncedNames.has(path))
      this.#unsyncedNames.set(path, fs.existsSync(path) ? fs.readFileSync(path) : null);
  }

  /** Files come back `empty` if their names got to the disk ahead of their content, and `old` if neither did. */
  losePower(how) {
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
export async function withFault({ at = Number.POSITIVE_INFINITY, isCrash = true, powerLoss = undefined }, work) {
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
        if (isHit && name === 'writeFileSync') original(args[0], args[1].slice(0, args[1].length >> 1));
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
