import { Agent, fetch as undiciFetch } from 'undici';
import type { Secrets } from '../../core/rules/secrets.ts';
import { duration } from '../../core/text/wording.ts';
import { awakeTimer } from '../../workspace/exec/awake.ts';
import { classify } from './failures.ts';
import type { Adapter, ClientOptions, Endpoint, Model } from './model.ts';

const MAX_REPLY_BYTES = 128 * 1024 * 1024;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Node's own fetch gives up after five minutes of silence, whatever the user has allowed. */
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

const ADAPTERS: Record<Endpoint['provider'], () => Promise<{ ask: Adapter }>> = {
  anthropic: () => import('./anthropic.ts'),
  openai: () => import('./openai-responses.ts'),
  'openai-compatible': () => import('./openai-chat.ts'),
  ollama: () => import('./openai-chat.ts'),
};

/** A fetch that reports each piece of the answer, and follows no redirect, which would take the key along. */
function watchedFetch(onBytes: (count: number) => void): typeof fetch {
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
    return new Response(body?.pipeThrough(counter), { status, statusText, headers: [...headers] });
  };
}

/** A model behind an HTTP API. The SDKs' time-outs do not cover a stream that stalls, so silence is watched here. */
export function remoteModel(endpoint: Endpoint, secrets: Secrets): Model {
  return async (request) => {
    const { ask } = await ADAPTERS[endpoint.provider]();
    const watchdog = new AbortController();
    const giveUp = (why: string): void => watchdog.abort(new Error(why));
    const silence = awakeTimer(() => giveUp(`no answer for ${duration(endpoint.silenceMs)}`), endpoint.silenceMs);
    const interrupt = (): void => giveUp('interrupted');
    request.signal.throwIfAborted();
    request.signal.addEventListener('abort', interrupt);
    let receivedBytes = 0;
    const options: ClientOptions = {
      baseURL: endpoint.baseUrl,
      apiKey: endpoint.apiKey ?? 'none',
      defaultHeaders: endpoint.apiKey ? endpoint.headers : { Authorization: null },
      fetch: watchedFetch((count) => {
        silence.refresh();
        receivedBytes += count;
        if (receivedBytes > MAX_REPLY_BYTES) giveUp('the reply never ended');
      }),
      maxRetries: 0,
      timeout: LONGEST_TIMER_MS,
      logLevel: 'off',
    };
    try {
      return await ask(options, endpoint.name, { ...request, signal: watchdog.signal });
    } catch (error) {
      request.signal.throwIfAborted();
      return classify(watchdog.signal.aborted ? watchdog.signal.reason : error, endpoint, secrets);
    } finally {
      silence.clear();
      request.signal.removeEventListener('abort', interrupt);
    }
  };
}
