import { z } from 'zod';
import type { Reason } from '../../../machines/shared/vocabulary.ts';
import { messageOf } from '../../core/errors.ts';
import type { Secrets } from '../../core/rules/secrets.ts';
import { oneLine } from '../../core/text/printable.ts';
import { type Completion, type Endpoint, NO_TOKENS, type RequestError } from './model.ts';

const QUOTA =
  /insufficient_quota|credit_balance_exhausted|_spend_limit_(exceeded|reached)|organization_usage_limit_exceeded|billing_(error|hard_limit)/;
const QUOTA_IN_WORDS = /credit balance|usage limits?\b/i;
const TOO_LONG = /context_length_exceeded|request_too_large|exceed_context_size/;
const TOO_LONG_IN_WORDS =
  /(prompt|input) (is )?too long|request too large|maximum (context|prompt) length|(exceed\w*|larger than|longer than)\b.{0,40}\b(context|token limit|number of tokens)|context (size|length|window)\b.{0,20}exceed|reduce the length of the messages/i;
const REFUSAL =
  /^(invalid_prompt|bio_policy|cyber_policy|misalignment_policy_violation|content_filter|content_policy_violation)$/;
const UNTRUSTED = /CERT|^UNABLE_TO_(GET_ISSUER|VERIFY)/;
/** undici has no code for a proxy's refusal, and neither cloud's SDK has one for missing credentials. */
const PROXY_REFUSED = /^Proxy (response \(4\d\d\)|Authentication Required)/;
const NO_CREDENTIALS = /(could not load|failed to resolve)\b.{0,20}credentials/i;

/** The status that an error's type stands for, when it arrives inside a stream that began with a 200. */
const STATUS_OF_TYPE: [RegExp, number][] = [
  [/authentication_error|invalid_api_key/, 401],
  [/permission_error/, 403],
  [/invalid_request_error|not_found_error/, 400],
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

/** Sorts what went wrong with a request by what can be done about it: by its status and codes first, and by its words last. */
export function classify(
  error: unknown,
  { baseUrl, keyVariable, name }: Endpoint,
  secrets: Secrets,
): RequestError | Completion {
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

  const cause = rootCause(error);
  if (cause instanceof Error && 'code' in cause && UNTRUSTED.test(String(cause.code)))
    return blocked(
      'BAD_CERTIFICATE',
      `The certificate of ${baseUrl} is not trusted (${said}). If your network inspects TLS, set NODE_EXTRA_CA_CERTS to the file with its root certificate.`,
    );
  if (status === 407 || PROXY_REFUSED.test(said))
    return blocked(
      'REQUEST_REJECTED',
      `The proxy refuses the way to ${baseUrl} (${message}). Check HTTPS_PROXY and NO_PROXY.`,
    );
  const ended = (stop: Completion['stop'], text: string): Completion => ({
    stop,
    text,
    calls: [],
    raw: null,
    tokens: NO_TOKENS,
  });
  if (REFUSAL.test(String(body?.code))) return ended('refusal', `${body?.code}: ${said}`);
  if (body?.code === 'tool_use_failed') return ended('malformed', '');
  if (status === 402 || QUOTA.test(evidence) || (status === 400 && QUOTA_IN_WORDS.test(evidence))) {
    return blocked(
      'QUOTA_EXCEEDED',
      `The provider's quota or credit is used up (${message}). Add credit, raise the limit, or choose another --model.`,
    );
  }
  // A rate limit may speak of tokens too, but only one that no wait would mend calls the request too large.
  const isTooLong =
    TOO_LONG.test(evidence) || (status === 429 ? /request too large/i : TOO_LONG_IN_WORDS).test(evidence);
  if (status === 413 || isTooLong) return { failure: 'contextFull' };
  if (
    status === 401 ||
    status === 403 ||
    evidence.includes('API_KEY_INVALID') ||
    (status === undefined && NO_CREDENTIALS.test(said))
  )
    return blocked('BAD_KEY', `The provider does not accept the key (${message}). Check ${keyVariable}.`);
  if (status === undefined || status >= 500 || [408, 409, 429].includes(status)) {
    return { failure: 'unavailable', message, retryAfterMs: retryAfterMs(details?.headers) };
  }
  const rejected = `${baseUrl} rejected the request (${message}). Check the model's name, "${name}", and the base URL.`;
  return {
    failure: 'blocked',
    reason: { code: 'REQUEST_REJECTED', message: rejected },
    mayBeTooLong: status === 400 || status === 422,
  };
}
