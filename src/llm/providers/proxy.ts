import { Agent, type Dispatcher, fetch, ProxyAgent, type RequestInit, type Response } from 'undici';
import { proxyFor } from '../../core/rules/hosts.ts';
import type { Environment } from '../../core/rules/secrets.ts';

/** Node's own fetch gives up after five minutes of silence, whatever the user has allowed. */
const PATIENT = { headersTimeout: 0, bodyTimeout: 0 };

/** Goes through the proxy that the environment names. */
export function dispatcherFor(url: URL, env: Environment): Dispatcher {
  const proxy = proxyFor(url, env);
  return proxy
    ? new ProxyAgent({ uri: proxy.href, proxyTunnel: url.protocol === 'https:', ...PATIENT })
    : new Agent(PATIENT);
}

/** For requests to one server, whose connections they share. */
export function fetcherFor(server: URL, env: Environment): (url: string, init: RequestInit) => Promise<Response> {
  const dispatcher = dispatcherFor(server, env);
  return (url, init) => fetch(url, { ...init, dispatcher });
}
