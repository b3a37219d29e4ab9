import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { describeEvidence, describeRuling, duration, onWorker } from '../../../core/text/wording.ts';
import type { TaskRecord, Utterance } from '../../../engine/queries/record.ts';
import type { TestRun } from '../../../persistence/run/tables/commands.ts';
import { ChangedFiles } from './changed-files.tsx';
import { Diff, DiffOfFile } from './diff.tsx';
import { Prose } from './prose.tsx';
import { costOf, tokensOf } from './words.ts';

type Shown = NonNullable<TaskRecord['shown']>;

function Run({ run, isLast }: { run: TestRun; isLast: boolean }): JSX.Element {
  const verdict = run.exitCode === 0 ? 'passed' : run.exitCode === null ? 'timed out' : 'failed';
  const by =
    run.runBy === 'withOriginalTests'
      ? 'gate, with the original tests'
      : run.runBy.replace('withoutChange', 'gate, without the change');
  return (
    <details open={isLast}>
      <summary>
        <span class={`pill ${verdict === 'passed' ? 'completed' : 'failed'}`}>{verdict}</span>{' '}
        <code>{run.command}</code> <span class="facts">{`${duration(run.durationMs)} · ${by}${onWorker(run)}`}</span>
      </summary>
      <pre>{run.output || 'No output.'}</pre>
    </details>
  );
}

function Said({ role, label, text }: Utterance): JSX.Element {
  return (
    <details class={`said ${role}`} open={role !== 'system' && role !== 'brief' && text.length < 3000}>
      <summary>{label}</summary>
      {text && (role === 'call' ? <Diff text={text} path={label.split(' ').at(-1)} /> : <pre>{text}</pre>)}
    </details>
  );
}

const PARTS: Record<string, (attempt: Shown) => JSX.Element | JSX.Element[]> = {
  Diff: ({ attempt, files }) =>
    files.length > 0 ? (
      <ChangedFiles key={attempt} files={files} diffOf={(file) => <DiffOfFile {...file} />} />
    ) : (
      <p class="facts">No file was changed.</p>
    ),
  Tests: ({ testRuns }) =>
    testRuns.length > 0 ? (
      testRuns.map((run, index) => <Run key={index} run={run} isLast={index === testRuns.length - 1} />)
    ) : (
      <p class="facts">None ran.</p>
    ),
  Report: ({ report }) => (report ? <pre>{report}</pre> : <p class="facts">There is none.</p>),
  Conversation: ({ conversation }) =>
    conversation.length > 0 ? (
      conversation.map((said, index) => <Said key={index} {...said} />)
    ) : (
      <p class="facts">No model was asked.</p>
    ),
};

export function Attempt({ attempt }: { attempt: Shown }): JSX.Element {
  const [part, setPart] = useState(attempt.files.length > 0 || !attempt.report ? 'Diff' : 'Report');
  const { summary, commitId, outcome, durationMs, failedTests, suspicion } = attempt;
  const isTry = attempt.purpose === 'task';
  const facts = [
    outcome && duration(durationMs),
    attempt.isDelegated ? 'by an outside agent' : attempt.model,
    attempt.size,
    isTry && (attempt.unreportedReplies > 0 && attempt.inputTokens === 0 ? 'tokens unknown' : tokensOf(attempt)),
    isTry && costOf(attempt),
    attempt.evidence && `evidence: ${describeEvidence(attempt)}`,
    outcome && commitId && `commit ${commitId.slice(0, 7)}`,
  ];
  return (
    <div class="attempt">
      <p>
        <b>
          <Prose text={summary || 'Not finished'} />
        </b>
      </p>
      <p class="facts">{facts.filter(Boolean).join(' · ')}</p>
      {(failedTests || suspicion) && <pre class="failures">{failedTests || suspicion}</pre>}
      {attempt.rulings.map((ruling) => (
        <p key={ruling.exception} class="said-text">
          <Prose text={describeRuling(ruling)} />
        </p>
      ))}
      {attempt.verdict && (
        <pre class={attempt.verdict === 'findings' ? 'failures' : ''}>{`Review\n${attempt.review}`}</pre>
      )}
      <div class="tabs">
        {Object.keys(PARTS).map((name) => (
          <button key={name} type="button" aria-pressed={name === part} onClick={() => setPart(name)}>
            {name}
          </button>
        ))}
      </div>
      {PARTS[part]?.(attempt)}
    </div>
  );
}
