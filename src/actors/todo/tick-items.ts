import { existsSync } from 'node:fs';
import { sectionOf } from '../../core/todo/as-plan.ts';
import { layoutOf } from '../../persistence/layout.ts';
import { TodoStore } from '../../persistence/stores/todo-store.ts';
import type { Checkout } from '../../workspace/checkout.ts';
import { stateAgent } from './state-agent.ts';

/**
 * Ticks the items whose tasks are completed, and opens those that were rewound. The run says each thing once, so an item
 * that a person has opened again stays open. One that has been reworded is no longer what the task did.
 */
export function tickItems({ root, store }: Pick<Checkout, 'root' | 'store'>): void {
  const path = layoutOf(root).todo;
  if (!existsSync(path)) return;
  const [{ id: session_id }, plan] = [store.run.get(), store.run.planBytes()];
  const list = new TodoStore(path);
  try {
    list.db.write(() => {
      for (const { key, spec, status } of store.tasks.all()) {
        const complete = status === 'completed';
        const item = !spec.isFollowUp && (complete || store.attempts.isRewound(key)) && list.item(Number(spec.id));
        const stamp = `${session_id} ${complete ? 'completed' : 'rewound'} it`;
        if (!item || list.stampOf(item.id) === stamp || !plan.includes(sectionOf(item))) continue;
        list.stamp(item.id, stamp);
        stateAgent(
          list,
          { action: 'TRANSITION', parameters: { task_id: item.id, complete }, session_id },
          { record: (write) => write() },
        );
      }
    });
  } finally {
    list.db.close();
  }
}
