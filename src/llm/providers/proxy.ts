import { Agent, type Dispatcher, fetch, ProxyAgent, type RequestInit, type Response } from 'undici';
import { badSettings } from '../../core/errors/error.ts';
import { isLoopback } from '../../core/rules/hosts.ts';
import type { Environment } from '../../core/rules/secrets.ts';

/** Node's own fetch gives up after five minutes of silence, whatever the user has allowed. */
const PATIENT = { headersTimeout: 0, bodyTimeout: 0 };

function isExempt({ hostname, port, protocol }: URL, noProxy: string): boolean {
  const names = [hostname, `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`];
  return noProxy
    .toLowerCase()
    .split(/[\s,]+/)
    .some(
      (entry) =>
        entry === '*' || (entry !== '' && names.some((name) => `.${name}`.endsWith(`.${entry.replace(/^\*?\./, '')}`))),
    );
}

/** Goes through the proxy that the environment names. A proxy on another machine is never asked for a server on this one. */
export function dispatcherFor(url: URL, env: Environment): Dispatcher {
  const scheme = url.protocol.slice(0, -1);
  const variable =
    [`${scheme}_proxy`, `${scheme.toUpperCase()}_PROXY`, 'http_proxy', 'HTTP_PROXY'].find((name) => env[name]) ?? '';
  const address = env[variable]?.replace(/^(?!\w+:\/\/)/, 'http://');
  if (!address || isExempt(url, env.no_proxy || env.NO_PROXY || '')) return new Agent(PATIENT);
  const proxy = URL.canParse(address) ? new URL(address) : undefined;
  if (isLoopback(url) && !(proxy && isLoopback(proxy))) return new Agent(PATIENT);
  if (!proxy || !/^https?:$/.test(proxy.protocol))
    throw badSettings(`${variable} is not the http:// or https:// address of a proxy.`);
  return new ProxyAgent({ uri: proxy.href, proxyTunnel: url.protocol === 'https:', ...PATIENT });
}

export const fetchThrough = (env: Environment, url: string, init: RequestInit): Promise<Response> =>
  fetch(url, { ...init, dispatcher: dispatcherFor(new URL(url), env) });
