// A small agent that speaks the Agent Client Protocol, and does as a script says. The script is a JSON file with a list of
// steps for each time that the agent is started; the last list serves all later times.
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';

const [file] = process.argv.slice(2);
const log = (entry) => fs.appendFileSync(`${file}.log`, `${JSON.stringify(entry)}\n`);
log({ pid: process.pid });
const starts = fs.readFileSync(`${file}.log`, 'utf8').match(/^{"pid"/gm).length;
const sessions = JSON.parse(fs.readFileSync(file, 'utf8'));
const steps = sessions[Math.min(starts, sessions.length) - 1];
const opening = Object.assign({}, ...steps);
const OPTIONS = ['allow_always', 'allow_once', 'reject_always', 'reject_once'];

const send = (message) => fs.writeSync(1, `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const sessionId = 'only';
const update = (sessionUpdate, rest) =>
  send({ method: 'session/update', params: { sessionId, update: { sessionUpdate, ...rest } } });
let onAnswer;

async function work() {
  for (const [index, step] of steps.entries()) {
    const toolCallId = `call-${index}`;
    if (step.say) update('agent_message_chunk', { content: { type: 'text', text: step.say } });
    if (step.sh) {
      update('tool_call', { toolCallId, kind: 'execute', title: step.sh, status: 'in_progress' });
      execSync(step.sh, { stdio: 'ignore' });
    }
    if (step.ask) {
      const { kind, path, offers = OPTIONS } = step.ask;
      update('tool_call', { toolCallId, kind, title: kind, locations: path ? [{ path: resolve(path) }] : [] });
      const options = offers.map((one, number) => ({ optionId: `option-${number}`, kind: one, name: 'Yes' }));
      send({
        id: index,
        method: 'session/request_permission',
        params: { sessionId, toolCall: { toolCallId }, options },
      });
      const { outcome } = await new Promise((done) => {
        onAnswer = done;
      });
      log({ answer: options.find(({ optionId }) => optionId === outcome.optionId)?.kind ?? outcome.outcome });
    }
    if (step.update) update(step.update.sessionUpdate, step.update);
    if (step.usage) update('usage_update', { size: 200_000, ...step.usage });
    if (step.raw) fs.writeSync(1, `${step.raw}\n`);
    if (step.crash) {
      fs.writeSync(2, `${step.crash}\n`);
      process.exit(7);
    }
    if (step.hang) await new Promise(() => setInterval(() => {}, 1000));
    if (step.error) return { error: { code: step.code ?? -32603, message: step.error, data: step.data } };
    if (step.result) {
      steps.splice(0, index + 1);
      return { result: step.result };
    }
  }
  return { result: { stopReason: 'end_turn' } };
}

function choose(what, value) {
  log({ choice: `${what} ${value}` });
  return value === 'unknown' ? { error: { code: -32602, message: 'Invalid params' } } : { result: {} };
}

const METHODS = {
  initialize: () => ({ result: { protocolVersion: opening.version ?? 1, agentCapabilities: {}, ...opening.greeting } }),
  authenticate() {
    opening.isLoggedOut = false;
    return { result: {} };
  },
  'session/new': () =>
    opening.isLoggedOut
      ? { error: { code: -32000, message: 'Who are you?' } }
      : { result: { sessionId, ...opening.offer } },
  'session/resume': () => (opening.hasForgotten ? { error: { code: -32002, message: 'Not found' } } : { result: {} }),
  'session/load'() {
    update('agent_message_chunk', { content: { type: 'text', text: 'An old story.' } });
    return { result: {} };
  },
  'session/set_mode': ({ modeId }) => choose('mode', modeId),
  'session/set_model': ({ modelId }) => choose('model', modelId),
  'session/set_config_option': ({ configId, value }) => choose(configId, value),
  'session/prompt'({ prompt }) {
    log({ prompt: prompt[0].text, cwd: process.cwd(), files: fs.readdirSync('.') });
    return work();
  },
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (method) send({ id, ...(await METHODS[method](params)) });
  else if (result) onAnswer(result);
});
