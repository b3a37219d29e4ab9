import type { workersEffects } from '../../../machines/workers.ts';
import { awakeTimer } from '../../workspace/exec/awake.ts';
import type { Actor } from '../shared/scope.ts';

export const waitAwake: Actor<typeof workersEffects.waitAwake> = (_, { waitMs }, { signal }) =>
  new Promise((resolve, reject) => {
    const timer = awakeTimer(resolve, waitMs);
    signal.addEventListener('abort', () => {
      timer.clear();
      reject(signal.reason);
    });
  });
