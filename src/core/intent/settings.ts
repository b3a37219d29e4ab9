import { z } from 'zod';
import { describeIssue } from '../text/json.ts';
import { STATUSES } from './status.ts';

const ClassifierSettings = z.strictObject({
  /** Overrides the engine's model. `offline` asks none. */
  model: z.string().min(1).optional(),
  baseUrl: z.string().min(1).optional(),
  /** Seconds for one whole request. */
  timeout: z.number().positive().max(3600).default(30),
  maxRetries: z.int().min(0).max(10).default(3),
  /** Seconds before the first retry. Each later wait is twice as long. */
  retryDelay: z.number().min(0).max(60).default(1),
  cache: z.boolean().default(false),
  maxInputChars: z.int().min(1).max(10_000).default(1000),
  requestsPerMinute: z.int().min(1).max(100_000).default(300),
  rules: z.partialRecord(z.enum(STATUSES), z.array(z.string().trim().min(1).max(200)).max(1000)).default({}),
});
export type ClassifierSettings = z.infer<typeof ClassifierSettings>;
export type ClassifierOverrides = z.input<typeof ClassifierSettings>;

/** Settings that are invalid are never fatal: the defaults take their place. */
export function classifierSettings(given: unknown, warn: (message: string) => void): ClassifierSettings {
  const { data, error } = ClassifierSettings.safeParse(given ?? {});
  if (error) warn(`The classifier's configuration is invalid, so its defaults are used: ${describeIssue(error)}`);
  return data ?? ClassifierSettings.parse({});
}
