import { badSettings } from '../errors.ts';
import type { Environment } from './secrets.ts';

/** Whether plain HTTP to a URL stays on this machine. */
export const isLoopback = ({ hostname }: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);

export const portOf = ({ port, protocol }: URL): number => Number(port) || (protocol === 'https:' ? 443 : 80);

function isExempt(url: URL, noProxy: string): boolean {
  const names = [url.hostname, `${url.hostname}:${portOf(url)}`];
  return noProxy
    .toLowerCase()
    .split(/[\s,]+/)
    .some(
      (entry) =>
        entry === '*' || (entry !== '' && names.some((name) => `.${name}`.endsWith(`.${entry.replace(/^\*?\./, '')}`))),
    );
}

/** The proxy that the environment names for a URL. One on another machine is never asked for a server on this one. */
export function proxyFor(url: URL, env: Environment): URL | undefined {
  const scheme = url.protocol.slice(0, -1);
  const variable =
    [`${scheme}_proxy`, `${scheme.toUpperCase()}_PROXY`, 'http_proxy', 'HTTP_PROXY'].find((name) => env[name]) ?? '';
  const address = env[variable]?.replace(/^(?!\w+:\/\/)/, 'http://');
  if (!address || isExempt(url, env.no_proxy || env.NO_PROXY || '')) return undefined;
  const proxy = URL.canParse(address) ? new URL(address) : undefined;
  if (isLoopback(url) && !(proxy && isLoopback(proxy))) return undefined;
  if (!proxy || !/^https?:$/.test(proxy.protocol))
    throw badSettings(`${variable} is not the http:// or https:// address of a proxy.`);
  return proxy;
}
