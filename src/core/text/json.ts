import type { z } from 'zod';
import { messageOf } from '../errors.ts';

export type Parsed<Value> = { value: Value } | { problem: string };

export function describeIssue(error: z.ZodError): string {
  const [issue] = error.issues;
  return issue?.path.length ? `"${issue.path.join('.')}": ${issue.message}` : (issue?.message ?? error.message);
}

export function parseJson<Value>(text: string, schema: z.ZodType<Value>): Parsed<Value> {
  try {
    const result = schema.safeParse(JSON.parse(text));
    return result.success ? { value: result.data } : { problem: describeIssue(result.error) };
  } catch (error) {
    return { problem: `not valid JSON (${messageOf(error)})` };
  }
}
