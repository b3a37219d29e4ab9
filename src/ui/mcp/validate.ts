import { withDefaults } from '../../core/settings/settings.ts';
import { list } from '../../core/text/wording.ts';
import { policyOf } from '../../engine/lifecycle/policy.ts';
import { hasRun, readRun } from '../../engine/project/project.ts';
import { pathsIn } from '../../engine/queries/chart.ts';
import { MACHINES } from '../../engine/queries/machines.ts';
import type { Layout } from '../../persistence/layout.ts';
import { machinesIn } from '../../persistence/run/progress.ts';
import { verdictsOn } from '../charts/verdicts.ts';
import { noPhase, phaseIn, type Workflow } from './workflows.ts';

type Validity = { valid: boolean; reason: string };

/** The states of the run's machines of one kind, with their contexts. */
function liveStatesOf(layout: Layout, machine: string): { phase: string; context: unknown }[] {
  if (!hasRun(layout)) return [];
  return readRun(layout, ({ journal, run }) => {
    const policy = policyOf(withDefaults(run.get().overrides));
    return machinesIn(journal)
      .filter((one) => one.machine === machine)
      .flatMap(({ value, context }) => pathsIn(value).map((phase) => ({ phase, context: { ...context, policy } })));
  });
}

/** Unless `live` says, the guards are evaluated if the project's run is in the phase that the move starts from. */
export function validate(
  layout: Layout,
  workflow: Workflow,
  move: { from: string; to: string; live?: boolean },
): Validity {
  const [from, to] = [phaseIn(workflow, move.from), phaseIn(workflow, move.to)];
  if (!from || !to) return { valid: false, reason: noPhase(workflow, from ? move.to : move.from) };
  const ways = from.transitions.filter((way) => way.to === to.id);
  if (ways.length === 0) {
    const targets = list([...new Set(from.transitions.map((way) => way.to))], 20);
    return {
      valid: false,
      reason: `${from.id} does not lead to ${to.id}. It leads ${targets ? `to ${targets}` : 'nowhere'}.`,
    };
  }
  const how = `${from.id} leads to ${to.id} on ${ways.map(({ event, guard }) => (guard ? `${event} [${guard}]` : event)).join(', or ')}.`;
  const machine = MACHINES.get(workflow.id);
  if (!machine || move.live === false || ways.some(({ event }) => event === 'initial'))
    return { valid: true, reason: how };

  const states = liveStatesOf(layout, workflow.id);
  const live = states.find(({ phase }) => phase === from.id) ?? (move.live ? states[0] : undefined);
  if (!live)
    return move.live
      ? { valid: false, reason: `The run has no ${workflow.id} machine at work.` }
      : { valid: true, reason: how };
  const verdicts = verdictsOn(machine, from.id, to.id, live.context);
  const there = `In the run, where the ${workflow.id} machine is in ${live.phase},`;
  const [open] = verdicts.flatMap((verdict) => ('open' in verdict ? [verdict.open] : []));
  if (open)
    return {
      valid: true,
      reason: `${how} ${there} ${open.length > 0 ? `that depends on a result to come: ${list(open, 20)}` : 'the guards allow it'}.`,
    };
  return {
    valid: false,
    reason: `${there} ${verdicts.flatMap((verdict) => ('barred' in verdict ? verdict.barred : [])).join('; ')}.`,
  };
}
