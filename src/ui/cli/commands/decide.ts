import { decide as carryOut, type DecisionRequest } from '../../../engine/control/decide.ts';
import { plain, print } from '../display/output.ts';

export async function decide(request: DecisionRequest): Promise<void> {
  const { message, isLive } = await carryOut(request);
  print(plain(message), isLive ? 'The run is live, and goes on.' : 'Next: agentic-flow resume');
}
