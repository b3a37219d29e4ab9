import type { runEffects } from '../../../machines/run.ts';
import type { Actor } from '../scope.ts';

const EFFECTS = {
  retry: { status: 'pending', message: 'gets fresh attempts' },
  skip: { status: 'skipped', message: 'is skipped' },
  accept: { status: 'completed', message: "is accepted as done, on a person's word" },
} as const;

export const applyDecision: Actor<typeof runEffects.applyDecision> = ({ store }, { task, kind }, step) => {
  const { status, message } = EFFECTS[kind];
  const { number } = store.tasks.get(task);
  step.record(() => {
    store.journal.log({ type: 'decision', task: number, message: `Task ${number} ${message}.` });
    if (kind === 'retry') store.tasks.grantAttempts(task);
    store.tasks.setStatus(task, status);
  });
};
