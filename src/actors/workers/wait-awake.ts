import type { workersEffects } from '../../../machines/workers.ts';
import { awakeTimer } from '../../clock/awake.ts';
import type { Actor } from '../scope.ts';

export const waitAwake: Actor<typeof workersEffects.waitAwake> = (_, { waitMs }, { signal }) =>
  new Promise((resolve, reject) => {
    const timer = awakeTimer(resolve, waitMs);
    signal.addEventListener('abort', () => {
      timer.clear();
      reject(signal.reason);
    });
  });
