import { oneLine } from '../../../core/text/printable.ts';
import {
  count,
  describeCopying,
  describeEvidence,
  describeRuling,
  duration,
  onWorker,
} from '../../../core/text/wording.ts';
import { warningIn } from '../../../engine/queries/summary/cautions.ts';
import { waitWords } from '../../../engine/queries/summary/words.ts';
import type { LoggedEvent, StageEvent } from '../../../persistence/run/events.ts';
import { markdownLines, paint, plain } from './output.ts';
import { statusWords } from './summary.ts';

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

/** The lines that are worth keeping on the screen above the live task list. */
export function notableLines(event: LoggedEvent): string[] {
  switch (event.type) {
    case 'run.started':
    case 'run.resumed':
      return [
        paint(
          'bold',
          `${event.type === 'run.started' ? 'Running' : 'Resuming'} ${event.plan}: ${count(event.tasks, 'task')}, with ${event.model}`,
        ),
      ];
    case 'plan.revised':
      return ['The plan has changed.', ...event.changes.map((change) => `  ${change}`)].map(plain);
    case 'decision':
    case 'pullRequest':
      return [plain(event.message)];
    case 'task.added':
      return [plain(`Task ${event.task} is added: ${event.title}`)];
    case 'notes.shown':
      return [plain(`Task ${event.task} is given your ${event.notes.length > 1 ? 'notes' : 'note'}.`)];
    case 'review.ended':
      return event.verdict === 'no findings'
        ? []
        : [paint('yellow', `Task ${event.task}: the review has ${event.verdict}.`)];
    case 'closingReview.started':
      return [plain(`Closing review: ${event.name}`)];
    case 'closingReview.ended':
      return event.verdict === 'no findings'
        ? ['The closing review has no findings.']
        : [
            paint('yellow', `The closing review has ${event.verdict}.`),
            ...(event.verdict === 'findings' ? [plain(event.text)] : []),
          ];
    case 'agent.asked':
      return event.denial === null
        ? []
        : [paint('yellow', `Task ${event.task}: the agent may not ${event.tool} ${event.subject}, as ${event.denial}`)];
    case 'warning':
    case 'stage.shown':
    case 'stage.said':
      return stageLines(event, 'Task');
    case 'tests.flaky':
      return [paint('yellow', `Warning: ${warningIn(event)}`)];
    case 'attempt.ended':
      return event.outcome === 'passed'
        ? []
        : [paint('yellow', `Task ${event.task}, attempt ${event.attempt}: ${event.summary}`)];
    default:
      return [];
  }
}

/** A line for each thing that happens, for a pipe or a log file. A step names its task if that is not the one `above` it. */
export function plainLines(event: LoggedEvent, above?: number): string[] {
  const whose =
    'task' in event && event.task && above !== undefined && event.task !== above ? `(task ${event.task}) ` : '';
  const step = (text: string): string[] => [plain(`  ${whose}${text}`)];
  switch (event.type) {
    case 'task.status':
      if (event.status === 'in progress')
        return [
          plain(
            `Task ${event.task}: ${oneLine(event.title)}${(event.attempt ?? 1) > 1 ? ` (attempt ${event.attempt})` : ''}`,
          ),
        ];
      return event.status === 'pending' ? [] : [plain(`Task ${event.task}: ${statusWords(event)}`)];
    case 'evidence':
      return event.evidence === 'not needed'
        ? []
        : step(`evidence: ${describeEvidence({ ...event, provingTests: event.tests.join('\n') })}`);
    case 'review.ended':
      return event.verdict === 'no findings' ? step('the review has no findings') : notableLines(event);
    case 'ruling':
      return step(`judge: ${describeRuling(event)}`);
    case 'agent.said':
      return step(`> ${event.text}`);
    case 'agent.asked':
      return event.denial === null ? step(`may ${event.tool} ${event.subject}`) : notableLines(event);
    case 'command.waiting':
      return step(`${oneLine(event.command, 60)} is ${waitWords({ ...event, on: 'workers' })}`);
    case 'workspace.copying':
      return step(describeCopying(event));
    case 'model.waiting':
      return step(waitWords(event));
    case 'tool.used':
      return event.tool === 'run_tests' && !event.isRefused
        ? []
        : step(`${event.tool} ${event.subject}${event.isRefused ? ' (refused)' : ''}`);
    case 'tests.ran':
    case 'setup.ran':
    case 'suite.ran': {
      const how = event.type === 'tests.ran' && event.asTheyWere ? ', with the original tests' : '';
      return step(
        `${oneLine(event.command)} ${event.passed ? 'passed' : 'failed'} in ${duration(event.durationMs)}${onWorker(event)}${how}`,
      );
    }
    case 'attempt.ended':
      return event.commit ? step(`committed ${event.commit.slice(0, 7)}`) : notableLines(event);
    default:
      return notableLines(event);
  }
}
