import { badUsage } from '../../core/errors/error.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { renderDiff } from '../../core/patch/render.ts';
import { excerptOf } from '../../core/text/excerpt.ts';
import { headOf } from '../../core/text/page.ts';
import type { Layout } from '../../persistence/layout.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Attempt } from '../../persistence/run/tables/attempts.ts';
import type { TestRun } from '../../persistence/run/tables/test-runs.ts';
import { readRun } from '../project/project.ts';
import { findTask } from './show.ts';

const DIFF_CHARS = 500_000;
const OUTPUT_CHARS = 50_000;
const MESSAGE_CHARS = 30_000;
const SHOWN_MESSAGES = 1000;

export type Utterance = {
  role: 'system' | 'brief' | 'reply' | 'call' | 'result' | 'error' | 'note';
  label: string;
  text: string;
};

export type TaskRecord = {
  body: string;
  hint: string | null;
  attempts: Pick<Attempt, 'attempt' | 'outcome' | 'summary'>[];
  /** The attempt that was asked for, or else the latest. */
  shown: (Attempt & { diff: string; testRuns: TestRun[]; conversation: Utterance[] }) | null;
};

/** A call's arguments as a person would read them: what it is about, and then its diff as a diff. */
function callOf(name: string, json: string): Utterance {
  try {
    const { diff = '', ...rest } = JSON.parse(json);
    return { role: 'call', label: `${name} ${Object.values(rest).join(' ')}`, text: String(diff) };
  } catch {
    return { role: 'call', label: name, text: json };
  }
}

function conversationOf({ messages }: Store, key: Attempt): Utterance[] {
  const all: Utterance[] = [];
  for (const { by, ...found } of messages.allOf(key)) {
    const { opening } = found;
    all.push(
      { role: 'system', label: 'Instructions', text: opening.system },
      { role: 'brief', label: by === 'author' ? 'Brief' : `The ${by}'s brief`, text: opening.text },
    );
    for (const message of found.messages) {
      const { role, text } = message;
      if (role === 'note') all.push({ role, label: 'Engine', text });
      else if (role === 'result')
        all.push({ role: message.isError ? 'error' : role, label: message.isError ? 'Refused' : 'Result', text });
      else
        all.push(
          ...(text.trim() ? [{ role, label: opening.model, text }] : []),
          ...message.calls.map((call) => callOf(call.name, call.arguments)),
        );
    }
  }
  const left = all.length - SHOWN_MESSAGES;
  if (left > 0) all.splice(2, left, { role: 'note', label: 'Engine', text: `${left} earlier messages are not shown.` });
  return all.map((one) => ({ ...one, label: headOf(one.label, 300), text: headOf(one.text, MESSAGE_CHARS) }));
}

/** What the store holds of a task, and of one attempt at it. Attempts that began after `untilMs` are left out. */
export function recordOf(
  layout: Layout,
  name: string,
  number?: number,
  untilMs = Number.POSITIVE_INFINITY,
): TaskRecord {
  return readRun(layout, (store) => {
    const { key, spec, hint } = findTask(store, name);
    const all = store.attempts.of(key);
    if (number !== undefined && !all.some(({ attempt }) => attempt === number))
      throw badUsage(`Task ${name} has no attempt ${number}.`);
    const attempts = all.filter(({ startedAtMs }) => startedAtMs <= untilMs);
    const shown = attempts.find(({ attempt }) => attempt === number) ?? attempts.at(-1);
    return {
      body: headOf(spec.body, MESSAGE_CHARS),
      hint,
      attempts: attempts.map(({ attempt, outcome, summary }) => ({ attempt, outcome, summary })),
      shown: shown
        ? {
            ...shown,
            diff: headOf(renderDiff(changeSetOf(store.edits.of(shown))), DIFF_CHARS),
            testRuns: store.testRuns.of(shown).map((run) => ({ ...run, output: excerptOf(run.output, OUTPUT_CHARS) })),
            conversation: conversationOf(store, shown),
          }
        : null,
    };
  });
}
