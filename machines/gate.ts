import { type Checked, checkKeyOf, FROM_THE_START, gateSetup } from './gate-setup.ts';
import { detailOf, outcomeIs, withOutput } from './shared/effect.ts';
import { keyOf } from './shared/keys.ts';
import { paused, pauseIfBlocked, relayingTo } from './shared/pause.ts';
import { Exception, type Failure } from './shared/vocabulary.ts';

const failFor = (kind: Failure['kind']) =>
  ({
    target: 'failed',
    actions: {
      type: 'noteFailure',
      params: ({ event }: { event: { output: { kind: string } } }): Failure => ({
        kind,
        detail: detailOf(event.output),
      }),
    },
  }) as const;

/** `kind` is how the attempt fails unless the exception is granted. */
const noteException = (exception: Exception, kind: Failure['kind']) =>
  [{ type: 'noteException', params: exception }, failFor(kind).actions] as const;

const noteResult = withOutput('noteResult');

const noteWrites = {
  type: 'noteWrites',
  params: ({ event }: { event: { output: Checked } }): boolean => event.output.hasWritten,
} as const;

export const gateMachine = gateSetup.createMachine({
  id: 'gate',
  description:
    "An attempt's change is tested. The tests decide, and a model says only whether the person asked for an exception.",
  context: ({ input: { hasChanges, mayPassUnchanged, ...input } }) => ({
    ...input,
    ...FROM_THE_START,
    writes: hasChanges ? 'awaited' : 'dropped',
    lacksChange: !hasChanges && !mayPassUnchanged,
    exception: null,
    mayBeBehaviourChange: false,
    evidence: null,
    failure: null,
    pendingConfirmation: 'suite',
  }),
  output: ({ context: { failure, pendingConfirmation, evidence } }) => ({ failure, pendingConfirmation, evidence }),
  always: { guard: 'isControlOnly', target: '.paused' },
  initial: 'routing',
  states: {
    routing: {
      description:
        'Picks the next check. If the checks wrote files, such as snapshots, all of them run once more on the result.',
      always: [
        { guard: 'isUnlisted', target: 'settingUp' },
        { guard: 'hasCommandsLeft', target: 'testing' },
        { guard: 'hasKeptWrites', target: 'settingUp', actions: 'beginSecondPass' },
        { guard: 'hasChecksLeft', target: 'testingWithOriginalTests' },
        { target: 'evaluating' },
      ],
    },
    settingUp: {
      description: 'For each manifest that has changed, one step brings the dependencies up to date.',
      invoke: {
        id: 'setUp',
        src: 'setUp',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('advanced'), target: 'settingUp', reenter: true },
          { guard: outcomeIs('failed'), ...failFor('setupFailed') },
          pauseIfBlocked,
          { target: 'listing' },
        ],
      },
    },
    listing: {
      description: "The commands are listed: the task's own, the suite and further checks.",
      invoke: {
        id: 'listChecks',
        src: 'listChecks',
        input: keyOf,
        onDone: { target: 'routing', actions: withOutput('noteList') },
      },
    },
    testing: {
      description: 'One command runs, and must do no worse than before the task. A new failure is tried once more.',
      invoke: {
        id: 'runCheck',
        src: 'runCheck',
        input: ({ context }) => ({ ...checkKeyOf({ context }), keepsWrites: context.writes !== 'dropped' }),
        onDone: [
          { guard: outcomeIs('passed'), target: 'routing', actions: [noteWrites, 'countCheck'] },
          { guard: withOutput('mayBeFromEnvironment'), target: 'checkingEnvironment', actions: noteWrites },
          {
            guard: withOutput('mayBeFlaky'),
            target: 'routing',
            actions: [noteWrites, { type: 'noteTry', params: true }],
          },
          {
            guard: withOutput('mayBeFromUserChanges'),
            target: 'retakingBaseline',
            actions: noteWrites,
          },
          {
            guard: withOutput('mayBeMeantToFail'),
            target: 'judging',
            actions: [noteWrites, ...noteException('endsRed', 'testsFailed')],
          },
          failFor('testsFailed'),
        ],
      },
    },
    checkingEnvironment: {
      description:
        'The machine may be at fault, so the suite runs without the change. If it fails so too, no attempt is spent.',
      invoke: {
        id: 'checkEnvironment',
        src: 'checkEnvironment',
        input: checkKeyOf,
        onDone: [pauseIfBlocked, { target: 'routing', actions: { type: 'noteTry', params: true } }],
      },
    },
    retakingBaseline: {
      description: "The user's own changes may be the cause, so the baseline is taken again without the attempt's.",
      invoke: {
        id: 'retakeBaseline',
        src: 'retakeBaseline',
        input: checkKeyOf,
        onDone: { target: 'routing', actions: { type: 'noteTry', params: false } },
      },
    },
    testingWithOriginalTests: {
      description: 'The change edits protected tests, so one check runs again with the original tests.',
      invoke: {
        id: 'runCheckWithOriginalTests',
        src: 'runCheckWithOriginalTests',
        input: checkKeyOf,
        onDone: [
          {
            guard: withOutput('mayBeFlaky'),
            target: 'routing',
            actions: { type: 'noteTry', params: true },
          },
          { target: 'routing', actions: 'countCheck' },
        ],
      },
    },
    evaluating: {
      description: 'The results are compared: were the tests weakened, and did the new ones run?',
      invoke: {
        id: 'evaluateChecks',
        src: 'evaluateChecks',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('passed'), target: 'tested', actions: noteResult },
          {
            guard: withOutput('mayBeMeantToWeaken'),
            target: 'judging',
            actions: [noteResult, ...noteException('changedTests', 'testsWeakened')],
          },
          {
            guard: withOutput('mayBeMeantToSkip'),
            target: 'judging',
            actions: [noteResult, ...noteException('changedTests', 'notDone')],
          },
          { guard: withOutput('isNotDone'), ...failFor('notDone') },
          failFor('testsWeakened'),
        ],
      },
    },
    judging: {
      description:
        'No field of the plan allows this exception, so the judge is asked whether the person did. With no usable ruling, a change of behaviour is left for a person to accept.',
      on: relayingTo('judge'),
      invoke: {
        id: 'judge',
        src: 'judge',
        input: ({ context }) => ({
          ...keyOf({ context }),
          exception: Exception.parse(context.exception),
          policy: context.policy,
        }),
        onDone: [
          { guard: withOutput('mayEndRed'), target: 'routing', actions: ['excuse', 'countCheck'] },
          { guard: outcomeIs('granted'), target: 'tested', actions: 'excuse' },
          { guard: outcomeIs('refused'), target: 'failed', actions: withOutput('noteRefusal') },
          { guard: withOutput('isLeftToPerson'), target: 'tested', actions: ['excuse', 'leaveToPerson'] },
          { target: 'failed' },
        ],
      },
    },
    tested: {
      description: 'The tests are in order. Has anything changed?',
      always: [
        {
          guard: 'lacksChange',
          target: 'judging',
          actions: [
            { type: 'noteException', params: 'noChange' },
            { type: 'noteFailure', params: { kind: 'nothingToChange', detail: '' } },
          ],
        },
        { target: 'proving' },
      ],
    },
    proving: {
      description: "The task's new tests run without its change to the source. One that then fails is its evidence.",
      always: { guard: 'needsNoEvidence', target: 'passed' },
      invoke: {
        id: 'findEvidence',
        src: 'findEvidence',
        input: keyOf,
        onDone: { target: 'passed', actions: { type: 'noteEvidence', params: ({ event }) => event.output.evidence } },
      },
    },
    paused: paused(
      'The machine cannot run the tests, or this process only carries out a command such as skip.',
      'routing',
    ),
    passed: { description: 'The work may be committed.', type: 'final' },
    failed: { description: 'The work is to be discarded.', type: 'final' },
  },
});
