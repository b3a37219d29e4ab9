import { oneLine } from '../../../core/text/printable.ts';
import { waitWords } from '../../../engine/queries/summary/words.ts';
import type { Logged } from '../../../persistence/runtime/journal.ts';
import type { DraftEvent } from '../../../persistence/stores/draft-store.ts';
import { paint, plain, print, printJson } from './output.ts';

function linesOf(event: DraftEvent): string[] {
  switch (event.type) {
    case 'tool.used':
      return [plain(`  ${event.tool} ${event.subject}${event.isRefused ? ' (refused)' : ''}`)];
    case 'model.waiting':
      return [plain(`  ${waitWords(event)}`)];
    case 'draft.refused':
      return event.problems.map((problem) => paint('yellow', `Draft ${event.attempt}: ${oneLine(problem, 300)}`));
    case 'model.replied':
      return [];
  }
}

export function showDraftEvent(event: Logged<DraftEvent>, json: boolean | undefined): void {
  if (event.type === 'state') return;
  if (json) printJson(event);
  else print(...linesOf(event));
}
