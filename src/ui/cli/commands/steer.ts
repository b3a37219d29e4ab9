// The commands that steer a run.
import { decide as carryOut, type DecisionRequest } from '../../../engine/control/decide.ts';
import {
  pause as askToPause,
  cancelPause,
  note as leaveNote,
  say as sayToRun,
  withdrawNotes,
} from '../../../engine/control/steer.ts';
import { stopRun } from '../../../engine/project/stop.ts';
import { notableLines } from '../display/event-lines.ts';
import { plain, print } from '../display/output.ts';

export async function decide({ alone, ...request }: DecisionRequest & { alone?: boolean }): Promise<void> {
  const { message, isLive } = await carryOut({ ...request, isAlone: alone });
  print(plain(message), isLive ? 'The run is live, and goes on.' : 'Next: agentic-flow resume');
}

export function note(words: string[], { withdraw }: { withdraw?: boolean }): void {
  const text = words.join(' ');
  print(plain((withdraw ? withdrawNotes(text || undefined) : leaveNote(text)).message));
}

export const pause = ({ cancel }: { cancel?: boolean }): void => print((cancel ? cancelPause() : askToPause()).message);

export async function stop(): Promise<void> {
  const { message, next } = await stopRun();
  print(message, ...(next ? [`Next: ${next}`] : []));
}

export async function say(words: string[]): Promise<void> {
  const { events, isLive, isAsking } = await sayToRun(words.join(' '));
  print(
    ...events.flatMap(notableLines),
    ...(isAsking ? [] : [isLive ? 'The run is live, and goes on.' : 'Next: agentic-flow resume']),
  );
}
