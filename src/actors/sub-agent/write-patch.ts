import type { subAgentEffects } from '../../../machines/sub-agent-setup.ts';
import { historiesOf } from '../../patch/change-set.ts';
import { bringTo } from '../../workspace/files.ts';
import type { Actor } from '../scope.ts';

export const writePatch: Actor<typeof subAgentEffects.writePatch> = ({ root, store }, key) => {
  const kept = bringTo('after', root, historiesOf(store.edits.of(key)));
  return { kind: kept.length > 0 ? 'disturbed' : 'written' };
};
