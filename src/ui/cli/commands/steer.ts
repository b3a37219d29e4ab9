// The commands that steer a run.
import { decide as carryOut, type DecisionRequest } from '../../../engine/control/decide.ts';
import { pause as askToPause, note as leaveNote, say as sayToRun } from '../../../engine/control/steer.ts';
import { notableLines } from '../display/event-lines.ts';
import { plain, print } from '../display/output.ts';

export async function decide(request: DecisionRequest): Promise<void> {
  const { message, isLive } = await carryOut(request);
  print(plain(message), isLive ? 'The run is live, and goes on.' : 'Next: agentic-flow resume');
}

export const note = (words: string[]): void => print(leaveNote(words.join(' ')).message);

export const pause = (): void => print(askToPause().message);

export async function say(words: string[]): Promise<void> {
  const { events, isLive, isAsking } = await sayToRun(words.join(' '));
  print(
    ...events.flatMap(notableLines),
    ...(isAsking ? [] : [isLive ? 'The run is live, and goes on.' : 'Next: agentic-flow resume']),
  );
}
