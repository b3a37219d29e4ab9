import type { CommandScope } from '../../actors/shared/scope.ts';
import { badSettings, messageOf } from '../../core/errors.ts';
import { isLoopback } from '../../core/rules/hosts.ts';
import { oneLine } from '../../core/text/printable.ts';
import { runInGroup } from '../../workspace/exec/process-group.ts';
import type { Runner } from '../../workspace/exec/runner.ts';
import type { Status } from '../queries/status.ts';
import { tallyOf } from '../queries/summary/words.ts';

const PATIENCE_MS = 10_000;

type Services = Pick<CommandScope, 'settings' | 'secrets' | 'layout'> & { runner: Runner };

async function command(line: string, json: string, { runner, layout }: Services): Promise<void> {
  let output = '';
  const exitCode = await runInGroup({
    script: 'exec /bin/sh -c "$1"',
    args: [line],
    cwd: layout.root,
    env: runner.env,
    timeoutMs: PATIENCE_MS,
    input: `${json}\n`,
    onOutput: (chunk) => {
      output = (output + chunk.toString()).slice(-500);
    },
  });
  if (exitCode !== 0)
    throw new Error(exitCode === null ? 'it ran out of time' : `it exited with ${exitCode} ${output}`);
}

/** A webhook's path is often its password, so no message holds it. */
async function webhook(url: string, body: string): Promise<void> {
  const headers = { 'content-type': 'application/json' };
  const { fetcherFor } = await import('../../llm/providers/proxy.ts');
  const response = await fetcherFor(new URL(url), process.env)(url, {
    method: 'POST',
    headers,
    body,
    redirect: 'manual',
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => undefined);
  await response?.body?.cancel();
  if (!response?.ok)
    throw new Error(`${new URL(url).host} ${response ? `answered ${response.status}` : 'did not answer'}`);
}

export function assertWebhook(address: string | undefined, allowsHttp: boolean): void {
  if (address === undefined) return;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol === 'https:' || (url?.protocol === 'http:' && (isLoopback(url) || allowsHttp))) return;
  throw badSettings('"notifyUrl" must be an https URL. Plain HTTP beyond this machine needs "allowInsecureHttp".');
}

/** Tells whoever wants to know that a run has stopped, and gives a warning for each who could not be told. */
export async function notify(status: Status, services: Services): Promise<string[]> {
  const { notifyCommand, notifyUrl } = services.settings;
  const { state, needs, tasks, plan } = status;
  const asked = needs.map(({ heading, text }) => `${heading}: ${text}`);
  const text = `${plan} is ${state}: ${tallyOf(tasks)}. ${oneLine(asked.join(' '), 3000)}`.trim();
  const json = services.secrets.mask(JSON.stringify({ text, project: services.layout.root, ...status }));
  const results = await Promise.allSettled([
    notifyCommand && command(notifyCommand, json, services),
    notifyUrl && webhook(notifyUrl, json),
  ]);
  return results.flatMap((result) =>
    result.status === 'rejected'
      ? [services.secrets.mask(`The notification failed: ${oneLine(messageOf(result.reason), 600)}`)]
      : [],
  );
}
