// A provider on loopback that speaks all three protocols, and refuses what the real ones refuse.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { awsFramesOf, framesOf, PROTOCOLS } from './protocols.ts';
import { create } from './replies.ts';

export const writes = (path, more = {}) => ({ calls: [create(path, 'good')], ...more });
export const DONE = { text: 'It is done.' };

export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

/** The nth request gets the nth of `script`, or what that gives for it: a reply, or `{ status, headers, body }`. Later ones get a report. */
export async function provider(script = [writes('parts/1.txt')]) {
  const [requests, refusals] = [[], []];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const { url, headers } = request;
    const protocol = Object.values(PROTOCOLS).find(({ path }) => path.test(url.split('?')[0]));
    const nth = requests.push({ url, headers, body }) - 1;
    const refusal = protocol?.refusal(body);
    if (refusal) refusals.push(refusal);
    const played = typeof script === 'function' ? script(body, nth) : script[nth];
    const reply = refusal ? { status: 400, body: { error: { message: refusal } } } : (played ?? DONE);
    if (reply.status)
      return response
        .writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers })
        .end(JSON.stringify(reply.body));
    const calls = reply.calls?.map((call, index) => ({ id: `call_${nth}_${index}`, ...call }));
    const events = protocol.events(body, { ...reply, calls });
    const [type, frames] = url.includes('/invoke')
      ? ['application/vnd.amazon.eventstream', awsFramesOf]
      : ['text/event-stream', framesOf];
    response.writeHead(200, { 'content-type': type }).end(frames(events));
  });
  const port = await listen(server);
  onTestFinished(() => expect(refusals).toEqual([]));
  return { requests, port, baseUrl: `http://127.0.0.1:${port}/v1` };
}
