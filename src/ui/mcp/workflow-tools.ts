import { z } from 'zod';
import { badUsage } from '../../core/errors.ts';
import { withDefaults } from '../../core/settings/settings.ts';
import { list } from '../../core/text/wording.ts';
import { policyOf } from '../../engine/lifecycle/effects.ts';
import { VERSION } from '../../engine/project/install.ts';
import { hasRun, readRun } from '../../engine/project/project.ts';
import { pathsIn } from '../../engine/queries/chart.ts';
import { MACHINES } from '../../engine/queries/machines.ts';
import type { Layout } from '../../persistence/layout.ts';
import { machinesIn } from '../../persistence/run/progress.ts';
import { verdictsOn } from '../charts/verdicts.ts';
import { name, type Tool, tool } from './tool.ts';
import { allWorkflows, findWorkflow, noPhase, type Phase, phaseIn, type Workflow } from './workflows.ts';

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
function validate(layout: Layout, workflow: Workflow, move: { from: string; to: string; live?: boolean }): Validity {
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

const workflow_id = name('An id from list_workflows');
const phase_id = name('An id from get_workflow');

async function findPhase(layout: Layout, ids: { workflow_id: string; phase_id: string }): Promise<Phase> {
  const workflow = await findWorkflow(layout, ids.workflow_id);
  const phase = phaseIn(workflow, ids.phase_id);
  if (phase) return phase;
  throw badUsage(noPhase(workflow, ids.phase_id));
}

/** The tools that describe workflows. All that they say comes from the machines' definitions and the guides' files. */
export const WORKFLOW_TOOLS: Record<string, Tool> = {
  list_workflows: tool(
    'reads',
    "Lists the engine's machines and the project's guided tasks.",
    {},
    async (_, { layout }) =>
      (await allWorkflows(layout)).map(({ id, title, version, description }) => ({ id, title, version, description })),
  ),
  get_workflow: tool('reads', 'Gives a workflow with all of its phases.', { workflow_id }, async (args, { layout }) => {
    const { description: _, ...workflow } = await findWorkflow(layout, args.workflow_id);
    return workflow;
  }),
  get_phase: tool(
    'reads',
    'Gives one phase: a state of a machine, or a stage of a guide.',
    { workflow_id, phase_id },
    (args, { layout }) => findPhase(layout, args),
  ),
  get_checkpoint: tool(
    'reads',
    'Gives what a phase asks of a person, and the tool for each answer.',
    { workflow_id, phase_id, checkpoint_id: name('An id from get_phase') },
    async (args, { layout }) => {
      const { id, name, checkpoints } = await findPhase(layout, args);
      const checkpoint = checkpoints.find((one) => [one.id, name].includes(args.checkpoint_id));
      if (checkpoint) return checkpoint;
      const known = checkpoints[0] ? `Its checkpoint is "${checkpoints[0].id}".` : 'It waits for nobody.';
      throw badUsage(`${id} has no checkpoint "${args.checkpoint_id}". ${known}`);
    },
  ),
  validate_transition: tool(
    'reads',
    'Says whether one phase leads straight to another, and why.',
    {
      workflow_id,
      from_phase: z.string().max(1000),
      to_phase: z.string().max(1000),
      live: z
        .boolean()
        .optional()
        .describe("Evaluates the guards on the project's run. By default, if that is in from_phase"),
    },
    async ({ workflow_id: id, from_phase: from, to_phase: to, live }, { layout }) =>
      validate(layout, await findWorkflow(layout, id), { from, to, live }),
  ),
  health_check: tool('reads', 'Says that the server is up.', {}, async (_, { layout }) => ({
    status: 'healthy',
    server: 'agentic-flow',
    version: VERSION,
    workflows_available: (await allWorkflows(layout)).length,
    uptime_seconds: Math.floor(process.uptime()),
  })),
};
