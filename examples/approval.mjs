// Runs build.md, waits up to a week for a person to approve it, and then runs release.md. The model comes from your key,
// or from .agentic/config.json. In your project:
//
//   node approval.mjs            starts the workflow, or goes on with it after any crash
//   node approval.mjs approve    approves, from any terminal, whether or not the workflow is running
//   node approval.mjs retry      goes on after a plan has stopped, once you have dealt with the cause
import { run } from 'agentic-flow';
import { createDurableActor, sendEvent } from 'agentic-flow/durable';
import { assign, fromPromise, setup } from 'xstate';

const WEEK_MS = 7 * 24 * 3600_000;

// A plan that was cut off is resumed by running it again, and one that is completed is left as it is.
const runPlan = fromPromise(async ({ input: plan, signal }) => {
  const { state, needs } = await run({ plan, signal });
  if (state !== 'completed') throw new Error(`${plan} is ${state}: ${needs[0]?.heading}.`);
});

const running = (plan, next) => ({
  initial: 'running',
  onDone: next,
  states: {
    running: {
      entry: assign({ problem: null }),
      invoke: {
        src: 'runPlan',
        input: plan,
        onDone: 'completed',
        onError: { target: 'stopped', actions: assign({ problem: ({ event }) => event.error.message }) },
      },
    },
    stopped: { on: { RETRY: 'running' } },
    completed: { type: 'final' },
  },
});

const machine = setup({ actors: { runPlan } }).createMachine({
  id: 'approval',
  context: { problem: null },
  initial: 'building',
  states: {
    building: running('build.md', 'awaitingApproval'),
    awaitingApproval: { on: { APPROVE: 'releasing' }, after: { [WEEK_MS]: 'expired' } },
    releasing: running('release.md', 'released'),
    released: { type: 'final' },
    expired: { type: 'final' },
  },
});

const address = { file: '.agentic/approval.db', id: 'release' };
const [word] = process.argv.slice(2);

if (word) await sendEvent(address, { type: word.toUpperCase() });
else {
  const actor = await createDurableActor(machine, address);
  const show = ({ value, context }) =>
    console.log(JSON.stringify(value), context.problem ? `${context.problem} Then: node approval.mjs retry` : '');
  show(actor.getSnapshot());
  actor.subscribe(show);
  await actor.result;
}
