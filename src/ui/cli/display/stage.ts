import { oneLine } from '../../../core/text/printable.ts';
import { duration } from '../../../core/text/wording.ts';
import type { StageEvent } from '../../../persistence/run/events.ts';
import { markdownLines } from './markdown.ts';
import { paint } from './output.ts';

const BAR_CELLS = 20;

/** A talk with a person, as lines. `noun` is what its stages are called. */
export function stageLines(event: StageEvent, noun: 'Stage' | 'Task'): string[] {
  switch (event.type) {
    case 'stage.shown': {
      const { stage, stages, title, text, deadlineMs } = event;
      const cells = Math.min(stages, BAR_CELLS);
      const filled = Math.min(cells, Math.ceil((stage / stages) * cells));
      const bar = paint('cyan', '●'.repeat(filled)) + paint('dim', '○'.repeat(cells - filled));
      const leftMs = (deadlineMs ?? 0) - Date.now();
      const clock = leftMs > 0 ? paint('dim', `  ${duration(leftMs)} left`) : '';
      return [
        '',
        `${bar} ${paint('bold', `${noun} ${stage} of ${stages}: ${oneLine(title)}`)}${clock}`,
        ...(text ? markdownLines(text) : []),
      ];
    }
    case 'stage.said':
      return markdownLines(event.message);
    case 'warning':
      return [paint('yellow', `Warning: ${event.message}`)];
    case 'stage.heard':
      return [];
  }
}
