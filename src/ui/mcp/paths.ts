import { badUsage } from '../../core/errors/error.ts';
import { isSecretsFile } from '../../core/rules/paths.ts';
import { defaultSource } from '../../engine/project/plan-file.ts';
import type { Layout } from '../../persistence/layout.ts';
import { lastSourceOf } from '../../persistence/views/meta.ts';
import { placeInProject } from '../../workspace/files/places.ts';

/** Where a client's path really leads, if that is in the project and could be a plan or a guide. */
export function insideProject({ root }: Layout, given: string): string {
  const path = given.includes('\0') ? undefined : placeInProject(root, given);
  if (path === undefined) throw badUsage(`${given} is outside the project.`);
  if (isSecretsFile(path) || /(^|\/)\.git(\/|$)/i.test(path))
    throw badUsage(`${given} may hold secrets, so it is not read.`);
  return path;
}

/** The plan that a client names, or else the one that a command would take, held to the same rule. */
export const planIn = (layout: Layout, given: string | undefined): string =>
  insideProject(layout, given ?? defaultSource(layout, lastSourceOf(layout)));
