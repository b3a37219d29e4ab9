import { join, resolve } from 'node:path';
import { z } from 'zod';
import { DraftContext } from '../../../machines/draft.ts';
import { isWritten, occupantOf } from '../../actors/draft/deliver.ts';
import { badUsage } from '../../core/errors.ts';
import { isSecretsFile } from '../../core/rules/paths.ts';
import { type Environment, Secrets } from '../../core/rules/secrets.ts';
import { type Overrides, override, parseOverrides } from '../../core/settings/settings.ts';
import { plainText } from '../../core/text/encoding.ts';
import type { Layout } from '../../persistence/layout.ts';
import type { Draft, DraftStore } from '../../persistence/stores/draft-store.ts';
import { readText } from '../../workspace/files/files.ts';
import { foldersAbove, realPath, statAt } from '../../workspace/files/places.ts';
import { planSourceOf, readPlanFile, sourceOf } from '../project/plan.ts';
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

export function asGoal(words: string): string {
  const text = words.trim();
  if (text === '') throw badUsage('The goal is empty. Say what is to be built.');
  if (text.length > MAX_GOAL_CHARS)
    throw badUsage(`The goal has ${text.length} characters, and the limit is ${MAX_GOAL_CHARS}.`);
  return text;
}

/** The goal in words: those given, those of the file that they name, or the open items of the todo list. */
function readGoal(layout: Layout, { goal, todo }: { goal?: string; todo?: boolean }): string | undefined {
  if (todo && goal !== undefined) throw badUsage('Give a goal, or --todo, but not both.');
  if (!todo && goal === undefined) return undefined;
  const items = (): string[] => openItems(layout).map(({ content }) => `- ${content}`);
  return asGoal(goal === undefined ? items().join('\n') : wordsOrFile(layout, goal));
}

const MAX_REVISED_CHARS = 100_000;

export type DraftOrder = {
  /** With neither this nor `todo`, the unfinished draft goes on. */
  goal?: string;
  todo?: boolean;
  /** How the plan that is there should change. */
  revise?: string;
  /** A document that is to be rewritten as a plan. */
  from?: string;
  out?: string;
  force?: boolean;
  settings?: Overrides;
  env?: Environment;
};

export type Order = Pick<Draft, 'goal' | 'revises' | 'isConversion' | 'target' | 'replaces' | 'overrides' | 'run'> & {
  isResumed: boolean;
};

export const Stored = z.object({ status: z.string(), value: z.unknown(), context: DraftContext });

export const occupied = (target: string): string =>
  `${target} exists, and is left as it is. Pass --out to name another file, or --force to replace it.`;

function targetOf(layout: Layout, given: string): string {
  const target = sourceOf(layout, given);
  const isUnderAFile = foldersAbove(target).some((folder) => statAt(join(layout.root, folder))?.isFile());
  if (/(^|\/)\.(git|agentic)\//i.test(target)) throw badUsage(`${given} is in a folder of git's or of the engine's.`);
  if (given.endsWith('/') || isUnderAFile || occupantOf(layout.root, target) === 'other')
    throw badUsage(`${given} cannot be a plan's file. Name one such as plans/next.md.`);
  return target;
}

/** The stored draft, if this order is for the same one. One that is written may not have been reported before a crash. */
function sameAsLast(layout: Layout, order: DraftOrder, goal: string | undefined, store: DraftStore): Draft | undefined {
  const [last, stored] = [store.find(), Stored.safeParse(store.journal.snapshot()).data];
  if (!last || (goal ?? last.goal) !== last.goal) return undefined;
  if (stored?.status !== 'done') return last;
  const isRepeated =
    !order.force &&
    sourceOf(layout, order.out ?? last.target) === last.target &&
    (order.settings?.model ?? last.overrides.model) === last.overrides.model;
  return isRepeated && stored.value === 'written' && isWritten(layout.root, last) ? last : undefined;
}

/** The plan comes back whole from the model, so one that cannot be sent whole is refused. */
function planToRevise(layout: Layout, target: string, { env = process.env, from }: DraftOrder): string {
  const text = plainText(readPlanFile(layout, target)) ?? '';
  if (from !== undefined && text.trim() === '') throw badUsage(`${target} holds no text.`);
  if (from === undefined && (text.trim() === '' || target.endsWith('.json')))
    throw badUsage(`${target} is no plan in Markdown, so it cannot be revised.`);
  if (text.length > MAX_REVISED_CHARS)
    throw badUsage(`${target} has ${text.length} characters, and only ${MAX_REVISED_CHARS} can be rewritten.`);
  if (isSecretsFile(target) || new Secrets(env).holdsKey(text))
    throw badUsage(`${target} may hold secrets, so it is not sent to a model.`);
  return text;
}

/** What is to be drafted. The same goal as before goes on from where it stopped. */
export function orderOf(layout: Layout, order: DraftOrder, store: DraftStore | undefined): Order {
  const isRevision = order.revise !== undefined;
  if (isRevision && (order.goal !== undefined || order.todo))
    throw badUsage('--revise takes no goal. Name the plan with --out.');
  if (order.from !== undefined && (isRevision || order.goal !== undefined || order.todo))
    throw badUsage('--from takes no goal, and goes with neither --revise nor --todo.');
  const from = order.from === undefined ? undefined : planSourceOf(layout, order.from);
  const document = from === undefined ? undefined : planToRevise(layout, from, order);
  const given =
    from === undefined
      ? readGoal(layout, { ...order, goal: order.revise ?? order.goal })
      : `Rewrite ${from} as a plan.`;
  const asked = given && new Secrets(order.env ?? process.env).mask(given);
  const last = store && sameAsLast(layout, order, asked, store);
  const earlier = document === undefined || document === last?.revises ? last : undefined;
  const goal = asked ?? earlier?.goal;
  if (goal === undefined) throw badUsage('Say what the plan is for: agentic-flow plan "GOAL", a file, or --todo.');

  const lastTarget = isRevision ? store?.find()?.target : undefined;
  const target = targetOf(layout, order.out ?? earlier?.target ?? lastTarget ?? 'plan.md');
  const occupant = occupantOf(layout.root, target);
  const allowed = earlier?.target === target ? earlier.replaces : undefined;
  const revises = earlier ? earlier.revises : isRevision ? planToRevise(layout, target, order) : (document ?? null);
  const mayReplace = order.force || (isRevision && !earlier);
  if (occupant !== null && !mayReplace && allowed === undefined) throw badUsage(occupied(target));
  return {
    goal,
    revises,
    isConversion: earlier?.isConversion ?? from !== undefined,
    target,
    replaces: mayReplace ? occupant : (allowed ?? null),
    overrides: override(earlier?.overrides ?? {}, parseOverrides(order.settings ?? {}, 'Settings')),
    isResumed: earlier !== undefined,
  };
}
