import type { JSX } from 'preact';
import type { Mark } from '../../../engine/queries/history.ts';
import type { RunOverview } from '../../../engine/queries/overview.ts';
import { Prose } from './prose.tsx';
import { clock, describe } from './words.ts';

/** A crash's flag points left and a resume's right, unless that is this near to the edge. */
const FLAG_PERCENT = 15;
const FLAGS = 100;
/** More commits than this would paint the whole rail. */
const MAX_COMMIT_TICKS = 150;
const TICKS: readonly Mark['kind'][] = ['commit', 'failure', 'decision', 'stop'];

type Props = { run: RunOverview; at: number | undefined; onScrub: (at: number | undefined) => void };

export function Timeline({ run: { steps, marks, events }, at, onScrub }: Props): JSX.Element {
  const here = Math.min(at ?? steps, steps);
  const share = (seq: number): number => ((seq - 1) / Math.max(1, steps - 1)) * 100;
  const go = (seq: number | undefined): void =>
    onScrub(seq !== undefined && seq < steps ? Math.max(1, seq) : undefined);
  const [latest, told] = [events.at(-1), events.findLast((event) => describe(event) !== '')];
  const commits = marks.filter(({ kind }) => kind === 'commit').length;
  const ticks = TICKS.filter((kind) => kind !== 'commit' || commits <= MAX_COMMIT_TICKS);
  return (
    <footer>
      <div class="transport">
        <button
          type="button"
          aria-label="Previous mark"
          onClick={() => go(marks.findLast(({ seq }) => seq < here)?.seq ?? 1)}
        >
          ‹
        </button>
        <button type="button" aria-label="Next mark" onClick={() => go(marks.find(({ seq }) => seq > here)?.seq)}>
          ›
        </button>
        <button type="button" aria-pressed={at === undefined} onClick={() => go(undefined)}>
          Now
        </button>
        <span class="facts">{`Step ${here} of ${steps}${latest ? ` · ${clock(latest.atMs)}` : ''}`}</span>
        <output>{told && <Prose text={describe(told)} />}</output>
        <span class="legend">
          {ticks.map((kind) => (
            <span key={kind} class={kind}>
              {kind}
            </span>
          ))}
        </span>
      </div>
      <div class="track">
        <div class="rail">
          <svg viewBox="0 0 100 1" preserveAspectRatio="none" aria-hidden="true">
            <rect class="past" width={share(here)} height="1" />
            {ticks.map((kind) => (
              <path
                key={kind}
                class={kind}
                d={marks.flatMap((mark) => (mark.kind === kind ? `M${share(mark.seq).toFixed(2)} 0v1` : [])).join('')}
              />
            ))}
          </svg>
          {marks
            .filter(({ kind }) => kind === 'crash' || kind === 'resume')
            .slice(-FLAGS)
            .map(({ seq, kind }) => (
              <button
                key={seq + kind}
                type="button"
                class={`flag ${kind} ${share(seq) > (kind === 'crash' ? FLAG_PERCENT : 100 - FLAG_PERCENT) ? 'leftward' : ''}`}
                style={{ left: `${share(seq)}%` }}
                aria-label={`${kind} at step ${seq}`}
                onClick={() => go(seq)}
              >
                {kind}
              </button>
            ))}
        </div>
        <input
          type="range"
          aria-label="Step"
          min={1}
          max={steps}
          value={here}
          onInput={({ currentTarget }) => go(currentTarget.valueAsNumber)}
        />
      </div>
    </footer>
  );
}
