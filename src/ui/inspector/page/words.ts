import { count, describeCopying, describeRuling, duration, onWorker, tokens } from '../../../core/text/wording.ts';
import type { LoggedEvent } from '../../../persistence/run/events.ts';
import type { Usage } from '../../../persistence/run/tables/attempts.ts';

export const tokensOf = ({ inputTokens, outputTokens }: Usage): string => tokens(inputTokens + outputTokens);

export const costOf = ({ costUsd }: Usage): string =>
  costUsd === null ? 'cost unknown' : `$${costUsd.toFixed(costUsd > 0 && costUsd < 0.1 ? 3 : 2)}`;

export const slug = (status: string): string => status.replace(' ', '-');

export const clock = (atMs: number): string =>
  new Date(atMs).toLocaleString(undefined, { weekday: 'short', hour: '2-digit', minute: '2-digit', second: '2-digit' });

export function describe(event: LoggedEvent): string {
  switch (event.type) {
    case 'run.started':
      return `The run starts: ${count(event.tasks, 'task')}, with ${event.model}`;
    case 'run.resumed':
      return 'The run is resumed';
    case 'run.stopped':
      return `The run is ${event.state}`;
    case 'plan.revised':
      return `The plan has changed. ${event.changes.join(' ')}`;
    case 'task.status':
      return `Task ${event.task} is ${event.status}`;
    case 'attempt.started':
      return `Task ${event.task}: attempt ${event.attempt} starts`;
    case 'attempt.ended':
      return `Task ${event.task}${event.attempt ? `, attempt ${event.attempt}` : ''}: ${event.summary}`;
    case 'model.replied':
      return `Task ${event.task}: the model replies`;
    case 'tool.used':
      return `Task ${event.task}: ${event.tool} ${event.subject}${event.isRefused ? ' (refused)' : ''}`;
    case 'agent.said':
      return `Task ${event.task}: "${event.text}"`;
    case 'agent.asked':
      return `Task ${event.task}: the agent may ${event.denial ? 'not ' : ''}${event.tool} ${event.subject}`;
    case 'tests.ran':
    case 'setup.ran':
    case 'suite.ran':
      return `${event.command} ${event.passed ? 'passed' : 'failed'} in ${duration(event.durationMs)}${onWorker(event)}`;
    case 'workspace.copying':
      return `The engine is ${describeCopying(event)}`;
    case 'command.running':
      return `${event.command} has started`;
    case 'command.started':
      return `${event.command} runs${onWorker(event)}`;
    case 'command.waiting':
      return `${event.command} waits, as ${event.message}`;
    case 'evidence':
      return `Task ${event.task}: its evidence is ${event.evidence}`;
    case 'ruling':
      return `Task ${event.task}: ${describeRuling(event)}`;
    case 'task.added':
      return `Task ${event.task} is added`;
    case 'review.ended':
      return `Task ${event.task}: the review has ${event.verdict}`;
    case 'notes.shown':
      return `Task ${event.task} is told: ${event.notes.join(' ')}`;
    case 'notes.left':
      return `Task ${event.task} hands over: ${event.notes.join(' ')}`;
    case 'tests.flaky':
      return `${event.tests.join(', ') || event.command} is flaky`;
    case 'stage.shown':
      return `Task ${event.stage} is shown for your word`;
    case 'stage.heard':
      return `You said: ${event.text}`;
    default:
      return 'message' in event ? event.message : '';
  }
}
