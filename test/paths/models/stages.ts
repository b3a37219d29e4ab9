import { gave, kinds, nothing } from './samples.ts';

const meaning = (status, more) => ({ status, isQuestion: false, isTentative: false, assent: null, ...more });
const MOVES = ['NEXT', 'PREVIOUS', 'EXIT'];
const guide = (stages) => ({ stage: 1, stages, isSteering: false, hasFailed: false });
const steering = (hasFailed) => ({ stage: 7, stages: 1, isSteering: true, hasFailed });
const hasMoved = ({ after: { value, context } }, before) =>
  ['finished', 'finishing', 'rewinding', 'leaving'].includes(value) ||
  context.stage !== before.at(-1)?.after.context.stage;

export default {
  inputs: [guide(0), guide(2), steering(false), steering(true)],
  essence: ({ text: _, remark: __, move, ...context }) => ({
    ...context,
    isSkip: context.isSteering && move === 'NEXT',
  }),
  events: ({ context: { unheard, isSteering, stages, hasFailed, question, deadlineMs }, value }) => [
    ...(hasFailed || deadlineMs !== null ? [] : [{ type: 'RESUME' }]),
    ...(unheard.length === 0 && !hasFailed && deadlineMs === null && question === 'move'
      ? [{ type: 'SAY', text: 'Words.' }]
      : []),
    ...(value === 'rewinding' ? [{ type: 'REWOUND' }] : []),
    ...(value === 'away' && !isSteering ? [{ type: 'RELOCATE', stage: 1, stages }] : []),
  ],
  outputs: {
    setDeadline: (_, { isSteering, stage }) => [
      { deadlineMs: null },
      ...(isSteering || stage > 1 ? [] : [{ deadlineMs: 5 }]),
    ],
    showStage: nothing,
    listen: ({ deadlineMs }) => [
      { kind: 'heard', text: 'Words.' },
      ...kinds('nobody', ...(deadlineMs === null ? [] : ['timeUp'])),
    ],
    interpret: ({ question }, { isSteering }) => [
      ...[...MOVES, 'HELP'].map((status) => meaning(status)),
      ...MOVES.map((status) => meaning(status, { isQuestion: true, isTentative: true })),
      ...(isSteering ? ['granted', 'unclear'].map((skip) => meaning('NEXT', { skip })) : []),
      ...(question === 'move' ? [] : ['yes', 'no'].map((assent) => meaning('UNKNOWN', { assent }))),
    ],
    reply: nothing,
    checkRewind: (_, { move }) => kinds(move === 'NEXT' ? 'skipped' : 'takenBack', 'refused'),
    noteHint: nothing,
  },
  invariants: {
    'a guide is always at one of its stages': ({ after: { context } }) =>
      context.isSteering || (context.stage >= 1 && context.stage <= Math.max(1, context.stages)),
    'what is no move, and answers no question, moves nothing': (step, before) =>
      step.effect !== 'interpret' ||
      step.input.question !== 'move' ||
      MOVES.includes(step.output.status) ||
      !hasMoved(step, before),
    'tentative words never move a guide or a run': (step, before) =>
      step.effect !== 'interpret' || !step.output.isTentative || !hasMoved(step, before),
    'talk of skipping never approves a task': ({ effect, output, after }) =>
      effect !== 'interpret' || !output.skip || after.value === (output.skip === 'granted' ? 'rewinding' : 'replying'),
    'a task is rewound only on a yes to that very question': ({ effect, input, output, after }) =>
      effect !== 'interpret' ||
      after.value !== 'rewinding' ||
      after.context.move === 'NEXT' ||
      (input.question === 'PREVIOUS' && output.assent !== 'no'),
    'a hint is asked for only after a rewind': (step, before) =>
      step.after.context.question !== 'hint' || [...before, step].some(gave('checkRewind', 'takenBack')),
    'nothing is taken up before the stage has been shown': (step, before) =>
      step.effect !== 'interpret' ||
      before.findLastIndex(gave('showStage')) > before.findLastIndex(gave('setDeadline')),
    'a deadline is set only on entering a stage, and reminds once': (step, before) =>
      step.effect !== 'listen' ||
      step.input.deadlineMs ===
        (before.findLast((one) => gave('setDeadline')(one) || gave('listen', 'timeUp')(one)).output.deadlineMs ?? null),
  },
};
