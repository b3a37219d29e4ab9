import { type Dispatcher, fetch as undiciFetch } from 'undici';
import { z } from 'zod';
import { asSent } from '../../core/conversation/conversation.ts';
import type { Secrets } from '../../core/rules/secrets.ts';
import { parseJson } from '../../core/text/json.ts';
import { duration } from '../../core/text/wording.ts';
import { awakeTimer } from '../../workspace/exec/awake.ts';
import { classify } from './failures.ts';
import type { Adapter, ClientOptions, Endpoint, Model } from './model.ts';
import { dispatcherFor } from './proxy.ts';

const MAX_REPLY_BYTES = 128 * 1024 * 1024;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const ADAPTERS: Record<Endpoint['protocol'], () => Promise<{ ask: Adapter }>> = {
  messages: () => import('./anthropic.ts'),
  bedrock: () => import('./bedrock.ts'),
  vertex: () => import('./vertex.ts'),
  responses: () => import('./openai-responses.ts'),
  chat: () => import('./openai-chat.ts'),
};

/** Gemini puts its error in an array, and Mistral has no `error` key. The SDKs would drop either. */
function inUsualShape(text: string): string {
  const parsed = parseJson(
    text,
    z.union([z.tuple([z.looseObject({})]).transform(([first]) => first), z.looseObject({})]),
  );
  return 'problem' in parsed ? text : JSON.stringify('error' in parsed.value ? parsed.value : { error: parsed.value });
}

/** A fetch that reports each piece of the answer, and follows no redirect, which would take the key along. */
function watchedFetch(dispatcher: Dispatcher, onBytes: (count: number) => void): typeof fetch {
  // undici's types describe the same classes as Node's, under other names.
  const send = undiciFetch as unknown as (url: unknown, init: object) => Promise<Response>;
  return async (url, init) => {
    const { body, status, statusText, headers } = await send(url, { ...init, dispatcher, redirect: 'manual' });
    onBytes(0);
    if (status === 200 && headers.get('content-type')?.startsWith('text/html')) {
      await body?.cancel();
      return Response.json({ error: { message: 'the answer is a web page' } }, { status: 406 });
    }
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream) {
        onBytes(chunk.length);
        stream.enqueue(chunk);
      },
    });
    const response = new Response(body?.pipeThrough(counter), { status, statusText, headers: [...headers] });
    return status < 400 ? response : new Response(inUsualShape(await response.text()), response);
  };
}

/** A model behind an HTTP API. The SDKs' time-outs do not cover a stream that stalls, so silence is watched here. */
export function remoteModel(endpoint: Endpoint, secrets: Secrets): Model {
  const url = new URL(endpoint.baseUrl);
  const dispatcher = dispatcherFor(url, endpoint.env);
  return async (request) => {
    const { ask } = await ADAPTERS[endpoint.protocol]();
    request.signal.throwIfAborted();
    const watchdog = new AbortController();
    const giveUp = (why: string): void => watchdog.abort(new Error(why));
    const silence = awakeTimer(() => giveUp(`no answer for ${duration(endpoint.silenceMs)}`), endpoint.silenceMs);
    let receivedBytes = 0;
    const options: ClientOptions = {
      baseURL: endpoint.baseUrl.replace(/\?.*/, ''),
      defaultQuery: Object.fromEntries(url.searchParams),
      apiKey: endpoint.apiKey ?? 'none',
      defaultHeaders: {
        ...(endpoint.protocol === 'chat' && !endpoint.apiKey && { Authorization: null }),
        ...endpoint.headers,
      },
      fetch: watchedFetch(dispatcher, (count) => {
        silence.refresh();
        receivedBytes += count;
        if (receivedBytes > MAX_REPLY_BYTES) giveUp('the reply never ended');
      }),
      maxRetries: 0,
      timeout: LONGEST_TIMER_MS,
      logLevel: 'off',
    };
    try {
      return await ask(options, endpoint, {
        ...request,
        conversation: asSent(request.conversation),
        signal: AbortSignal.any([watchdog.signal, request.signal]),
      });
    } catch (error) {
      request.signal.throwIfAborted();
      return classify(watchdog.signal.aborted ? watchdog.signal.reason : error, endpoint, secrets);
    } finally {
      silence.clear();
    }
  };
}
