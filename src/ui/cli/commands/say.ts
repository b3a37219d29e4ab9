import { say as sayToRun } from '../../../engine/control/say.ts';
import { notableLines } from '../display/event-lines.ts';
import { print } from '../display/output.ts';

export async function say(words: string[]): Promise<void> {
  const { events, isLive, isAsking } = await sayToRun(words.join(' '));
  print(
    ...events.flatMap(notableLines),
    ...(isAsking ? [] : [isLive ? 'The run is live, and goes on.' : 'Next: agentic-flow resume']),
  );
}
