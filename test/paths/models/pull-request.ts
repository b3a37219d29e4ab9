import { MAX_ROUNDS } from '../../../machines/pull-request.ts';
import { gave, kinds, nothing, onlyIf, since } from './samples.ts';

const policy = { isWatching: false, maxOutageMs: 1500 };
const blocked = { kind: 'blocked', message: 'No.' };
const unavailable = { kind: 'unavailable', message: 'Away.', limit: null };
const limited = { ...unavailable, limit: { waitMs: 10, untilMs: 7 } };

/** Trouble is sampled in the first round only. It is the same in all. */
const orTrouble =
  (samples) =>
  (_, { rounds, outage }) => [
    ...samples,
    ...onlyIf(rounds === 0 && !outage?.isReported, blocked, unavailable, limited),
  ];
const found = (hasWork, ...names) => names.map((kind) => ({ kind, hasWork }));
const done = orTrouble(kinds('done'));
const isResume = ({ type }) => type === 'RESUME';
const WRITES = ['push', 'openPullRequest', 'reply', 'describe'];

export default {
  inputs: [{ policy }, { policy: { ...policy, isWatching: true } }],
  essence: ({ polls: _, outage, ...context }) => [
    context,
    outage && [Math.min(outage.tries, 2), outage.isReported, outage.untilMs],
  ],
  events: ({ context }) => [{ type: 'RESUME', policy: context.policy }],
  outputs: {
    findPullRequest: orTrouble([...found(false, 'none', 'open', 'closed', 'merged'), ...found(true, 'open')]),
    push: orTrouble(kinds('pushed', 'upToDate', 'empty')),
    openPullRequest: done,
    reply: done,
    readFeedback: orTrouble([...found(false, 'feedback', 'nothing'), ...found(true, 'nothing')]),
    takeIn: orTrouble([...kinds('done'), { kind: 'outage', message: 'Checked out.' }]),
    addTasks: nothing,
    work: orTrouble([
      ...kinds('completed', 'stuck'),
      { kind: 'paused', message: 'Paused.' },
      { kind: 'outage', message: 'Away.' },
    ]),
    describe: done,
    notify: nothing,
    wait: nothing,
  },
  invariants: {
    'nothing is written, and no task is run, unless the last look has found it neither closed nor merged': (
      { effect },
      before,
    ) =>
      ![...WRITES, 'work'].includes(effect) ||
      ['none', 'open'].includes(before.findLast(gave('findPullRequest')).output.kind),
    'after any trouble or restart, it looks again before it writes': ({ effect }, before) =>
      !WRITES.includes(effect) ||
      since(before, (step) => isResume(step) || ['blocked', 'unavailable'].includes(step.output?.kind)).some(
        gave('findPullRequest'),
      ),
    'a reply comes only after the push': ({ effect }, before) =>
      effect !== 'reply' || since(before, gave('work')).some(gave('push', 'pushed', 'upToDate')),
    "others' commits are taken in before any task is added": ({ effect }, before) =>
      effect !== 'addTasks' || gave('takeIn', 'done')(before.at(-1)),
    'only a person grants more rounds, once they have run out': ({ effect }, before) =>
      effect !== 'addTasks' ||
      since(before, ({ after }) => after.value === 'outOfRounds').filter(gave('addTasks')).length < MAX_ROUNDS,
    'whenever it stops for a person, they have been told': ({ after, effect }) =>
      !after.tags.includes('waitsForPerson') || effect === 'notify',
    'a watch ends by itself only if the pull request is over, or there is none': ({ after, output }) =>
      after.value !== 'upToDate' || !after.context.policy.isWatching || output.kind === 'empty',
    'a wait that the forge has named outlasts a restart': ({ effect, input }, before) =>
      effect !== 'wait' ||
      before.findLast((step) => step.effect)?.output?.limit !== limited.limit ||
      input.untilMs === 7,
  },
};
