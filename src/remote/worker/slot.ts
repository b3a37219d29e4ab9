import fs from 'node:fs';
import { join } from 'node:path';
import { DEPENDENCY_FOLDERS } from '../../core/rules/artifacts.ts';
import type { Secrets } from '../../core/rules/secrets.ts';
import { REMOVAL } from '../../workspace/copy/homes.ts';
import { Runner } from '../../workspace/exec/runner.ts';
import { readText } from '../../workspace/files/files.ts';
import { placeInProject } from '../../workspace/files/places.ts';
import { Git, GitError } from '../../workspace/git/git.ts';
import { type Job, replyRefOf } from '../temporal/protocol.ts';
import { IN_TRANSIT } from '../temporal/transport.ts';

const BY_SETUP = 'made-by-setup';

/** Only this slot uses the clone, so any lock in it is a dead worker's. */
const FETCH = `${IN_TRANSIT} git init -q --template= --object-format="$3" .
  rm -f .git/*.lock .git/refs/heads/*.lock
  fetch --no-write-fetch-head -- "$1" "+$2:refs/heads/under-test"
  git rev-parse 'under-test^{tree}'`;

/** Installed dependencies, and the caches that are safe from one tree to the next, are never cleared away. */
const KEPT = [...DEPENDENCY_FOLDERS, '.venv', '.tox', '.gradle', '.cache']
  .map((name) => `--exclude=${name}/`)
  .join(' ');

/** Prints the ignored files that are left. */
const RESET = `${IN_TRANSIT} git checkout -qf --detach under-test
  git clean -qffd ${KEPT}
  git ls-files -z -o ${KEPT} $(env git ls-files ':(glob)**/Cargo.toml' | sed -n '1s,.*,--exclude=target/,p')`;

const LEAVE_REPLY = `${IN_TRANSIT} blob=$(git hash-object -w --stdin)
  tree=$(printf '100644 blob %s\\treply.json\\n' "$blob" | git mktree)
  push -- "$1" "+$(git commit-tree --no-gpg-sign -m 'A reply' "$tree"):$2"`;

/** A warm clone of one repository, in which one job runs at a time. */
export class Slot {
  /** For what is kept beside the clone, out of any command's reach. */
  readonly folder: string;
  readonly #url: string;
  readonly #runner: Runner;

  /** `job` is a number that no other slot on this machine has. */
  constructor(folder: string, job: number, url: string, secrets: Secrets) {
    this.folder = folder;
    this.#url = url;
    const env = { AGENTIC_FLOW_JOB: String(job) };
    this.#runner = new Runner({ root: join(folder, 'clone'), scratch: join(folder, 'scratch'), env }, secrets, []);
  }

  /** Brings the clone to the job's tree, and gives the repository as it is seen from the project's folder. */
  async checkOut({ ref, tree, prefix }: Job, signal: AbortSignal): Promise<Git> {
    const { root: top, scratch, env } = this.#runner;
    fs.rmSync(scratch, REMOVAL);
    for (const folder of [top, scratch]) fs.mkdirSync(folder, { recursive: true });
    const args = [this.#url, ref, tree.length > 40 ? 'sha256' : 'sha1'];
    if ((await Git.outside(this.#runner, FETCH, { args, signal })) !== tree)
      throw new Error(`${ref} holds another tree.`);
    // What an earlier job has built, as in `dist/`, was built from another tree.
    const installed = new Set(readText(this.folder, BY_SETUP)?.split('\n'));
    for (const path of await this.#reset(signal)) if (!installed.has(path)) fs.rmSync(join(top, path), REMOVAL);
    if (placeInProject(top, prefix) === undefined) throw new Error(`${prefix} is outside the repository.`);
    fs.mkdirSync(join(top, prefix), { recursive: true });
    const git = await Git.find(this.#runner.at({ root: fs.realpathSync(join(top, prefix)), scratch, env }));
    if (!git) throw new Error(`Git ignores ${prefix}.`);
    return git;
  }

  /** Takes back what set-up has done to the tree, and keeps for later jobs what it has added that git ignores. */
  async keepInstalled(signal: AbortSignal): Promise<void> {
    fs.writeFileSync(join(this.folder, BY_SETUP), (await this.#reset(signal)).join('\n'));
  }

  /** A clone that cannot be reset is thrown away, so that the next try begins afresh. */
  async #reset(signal: AbortSignal): Promise<string[]> {
    try {
      return (await Git.outside(this.#runner, RESET, { signal })).split('\0').filter(Boolean);
    } catch (error) {
      if (error instanceof GitError) fs.rmSync(this.folder, REMOVAL);
      throw error;
    }
  }

  async leaveReply(job: Job, json: string, signal: AbortSignal): Promise<void> {
    await Git.outside(this.#runner, LEAVE_REPLY, { args: [this.#url, replyRefOf(job)], input: json, signal });
  }
}
