import { Store } from '../persistence/store.ts';
import type { Plan } from '../plan/plan.ts';
import { readConfig } from './config.ts';
import { defaultSource, parsePlan, readPlanFile, sourceOf } from './plan-file.ts';
import { layoutFor, type ProjectOptions } from './project.ts';
import { suiteOf } from './suite.ts';

export type Reading = { source: string; plan: Plan; suite: string[] };

/** Reads a plan as a run would, and changes nothing. */
export async function checkPlan(options: ProjectOptions & { plan?: string; test?: string }): Promise<Reading> {
  const layout = layoutFor(options);
  const lastSource = (): string | undefined => {
    const store = Store.open(layout.database, 'read');
    const source = store?.run.get().source;
    store?.db.close();
    return source;
  };
  const source = sourceOf(layout, options.plan ?? defaultSource(layout, lastSource()));
  const plan = await parsePlan(source, readPlanFile(layout, source));
  return { source, plan, suite: suiteOf(layout, { test: options.test ?? readConfig(layout).test }, plan.tests) };
}
