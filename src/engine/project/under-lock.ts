import { damageBehind } from '../../persistence/damage.ts';
import { explained } from './project.ts';

/** Does `work` under the lock that `hold` takes. If a store proves damaged, `onDamage` takes over, still under the lock. */
export async function underLock<Result>(
  hold: () => () => void,
  work: () => Promise<Result>,
  onDamage: (damage: string) => Promise<Result>,
): Promise<Result> {
  let release: (() => void) | undefined;
  try {
    release = hold();
    return await work().catch((error: unknown) => {
      const damage = damageBehind(error);
      if (damage === undefined) throw error;
      return onDamage(damage);
    });
  } catch (error) {
    throw explained(error);
  } finally {
    release?.();
  }
}
