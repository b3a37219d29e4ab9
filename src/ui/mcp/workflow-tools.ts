import { z } from 'zod';
import { badUsage } from '../../core/errors/error.ts';
import { VERSION } from '../../engine/project/version.ts';
import type { Layout } from '../../persistence/layout.ts';
import { name, type Tool, tool } from './tool.ts';
import { validate } from './validate.ts';
import { allWorkflows, findWorkflow, noPhase, type Phase, phaseIn } from './workflows.ts';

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
