// A Chat Completions server on loopback, for requests that take one line of text as their answer.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** `server.answer(prompt)` gives a text, a status, 'hang' or 'drop'. */
export async function chatServer(answer = () => 'HELP: they ask') {
  const server = { answer, requests: [] };
  const http = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    if (!body) return;
    const prompt = body.messages.map(({ content }) => content).join('\n');
    server.requests.push({ prompt, body });
    const reply = server.answer(prompt);
    if (reply === 'hang') return;
    if (reply === 'drop') return response.destroy();
    if (typeof reply === 'number')
      return response.writeHead(reply, { 'content-type': 'application/json' }).end('{"error":{"message":"No."}}');
    const chunk = { choices: [{ index: 0, delta: { role: 'assistant', content: reply }, finish_reason: 'stop' }] };
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  await new Promise((listening) => http.listen(0, '127.0.0.1', listening));
  onTestFinished(() => {
    http.closeAllConnections();
    http.close();
  });
  return Object.assign(server, {
    options: { model: 'openai-compatible/any', baseUrl: `http://127.0.0.1:${http.address().port}/v1` },
  });
}
