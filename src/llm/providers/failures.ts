import { z } from 'zod';
import type { Reason } from '../../../machines/shared/vocabulary.ts';
import { messageOf } from '../../core/errors/error.ts';
import type { Secrets } from '../../core/rules/secrets.ts';
import { oneLine } from '../../core/text/printable.ts';
import type { Endpoint, RequestError } from './model.ts';

const QUOTA =
  /insufficient_quota|credit_balance_exhausted|_spend_limit_(exceeded|reached)|organization_usage_limit_exceeded|billing_(error|hard_limit)/;
const QUOTA_IN_WORDS = /credit balance|usage limits?\b/i;
const TOO_LONG =
  /context_length_exceeded|prompt is too long|request_too_large|maximum context length|exceeds? (the )?(available |model's )?context (window|size|limit|length)|exceed_context_size/i;

/** The status that an error's type stands for, when it arrives inside a stream that began with a 200. */
const STATUS_OF_TYPE: [RegExp, number][] = [
  [/authentication_error|invalid_api_key/, 401],
  [/permission_error/, 403],
  [/invalid_request_error|invalid_prompt|not_found_error/, 400],
];

/** The part of an error that both SDKs have in common. `error` is the provider's body. */
const ApiError = z.object({
  status: z.number().optional(),
  headers: z.instanceof(Headers).optional().catch(undefined),
  error: z.unknown().optional(),
});
const Body = z.object({
  message: z.string().optional(),
  code: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional().catch(undefined),
});

/** An error that a provider reported in its stream, in the shape of the SDKs' own. */
export class StreamError extends Error {
  readonly error: unknown;

  constructor(message: string, body?: unknown) {
    super(message);
    this.error = body;
  }
}

function retryAfterMs(headers: Headers | undefined): number | null {
  const after = headers?.get('retry-after') || undefined;
  const readings = [
    Number(headers?.get('retry-after-ms') || undefined),
    Number(after) * 1000,
    Date.parse(after ?? '') - Date.now(),
  ];
  const waitMs = readings.find(Number.isFinite);
  return waitMs === undefined ? null : Math.max(0, waitMs);
}

const rootCause = (error: unknown): unknown => (error instanceof Error && error.cause ? rootCause(error.cause) : error);

/** Sorts what went wrong with a request by what can be done about it. */
export function classify(error: unknown, { baseUrl, keyVariable, name }: Endpoint, secrets: Secrets): RequestError {
  const details = ApiError.safeParse(error).data;
  const body = Body.safeParse(details?.error).data;
  const evidence = `${JSON.stringify(details?.error)} ${messageOf(error)}`;
  const statusInBody = typeof body?.code === 'number' ? body.code : undefined;
  const status = details?.status ?? statusInBody ?? STATUS_OF_TYPE.find(([type]) => type.test(evidence))?.[1];
  const said = oneLine(secrets.mask(body?.error?.message ?? body?.message ?? messageOf(rootCause(error))), 300);
  const message = status === undefined || said.startsWith(`${status}`) ? said : `${status} ${said}`;
  const blocked = (code: Reason['code'], text: string): RequestError => ({
    failure: 'blocked',
    reason: { code, message: text },
  });

  if (status === 402 || QUOTA.test(evidence) || (status === 400 && QUOTA_IN_WORDS.test(evidence))) {
    return blocked(
      'QUOTA_EXCEEDED',
      `The provider's quota or credit is used up (${message}). Add credit, raise the limit, or choose another --model.`,
    );
  }
  if (status === 413 || (status !== 429 && TOO_LONG.test(evidence))) return { failure: 'contextFull' };
  if (status === undefined || status >= 500 || [408, 409, 429].includes(status)) {
    return { failure: 'unavailable', message, retryAfterMs: retryAfterMs(details?.headers) };
  }
  if (status === 401 || status === 403)
    return blocked('BAD_KEY', `The provider does not accept the key (${message}). Check ${keyVariable}.`);
  return blocked(
    'REQUEST_REJECTED',
    `${baseUrl} rejected the request (${message}). Check the model's name, "${name}", and the base URL.`,
  );
}
