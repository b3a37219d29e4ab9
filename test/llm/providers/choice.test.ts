import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, test } from 'vitest';
import { chatServer } from '../../support/chat-server.ts';
import { commandLine } from '../../support/command-line.ts';
import { connect } from '../../support/mcp.ts';
import { BIN, Project } from '../../support/project.ts';

const COMMANDS = {
  classify: (project, flags) => project.command('classify', 'walrus', ...flags),
  guide: (project, flags) =>
    commandLine(['guide', 'plan.md', ...flags], { cwd: project.root, env: project.env, input: 'walrus\n' }),
  plan: (project, flags) => project.command('plan', 'walrus', '-o', 'new.md', '--max-attempts', '1', ...flags),
  doctor: (project, flags) => project.command('doctor', '--sandbox', 'off', ...flags),
  run: (project, flags) => project.command('run', '--max-attempts', '1', ...flags),
  async mcp({ root: cwd, env }, flags) {
    const transport = new StdioClientTransport({ command: process.execPath, args: [BIN, 'mcp', ...flags], env, cwd });
    const { call } = await connect(undefined, {}, transport);
    await call('send_stage_event', { workflow_id: 'guide:plan.md', text: 'walrus' });
  },
};

test.each(Object.keys(COMMANDS))('%s asks the provider that its flags name, and not the default one', async (name) => {
  const [chosen, usual] = [await chatServer(() => 401), await chatServer(() => 401)];
  const project = new Project();
  Object.assign(project.env, { ANTHROPIC_BASE_URL: usual.options.baseUrl, OPENAI_BASE_URL: usual.options.baseUrl });
  await COMMANDS[name](project, ['--model', chosen.options.model, '--base-url', chosen.options.baseUrl]);
  expect([chosen.requests.length > 0, usual.requests]).toEqual([true, []]);
});

test.each(Object.keys(COMMANDS))("%s takes the provider's address from --env-file", async (name) => {
  const server = await chatServer(() => 401);
  const project = new Project();
  project.write('../keys', `OPENAI_BASE_URL=${server.options.baseUrl}\n`);
  await COMMANDS[name](project, ['--model', server.options.model, '--env-file', '../keys']);
  expect(server.requests.length).toBeGreaterThan(0);
});

test.each(['.agentic/config.json', 'keys'])(
  '%s in UTF-16 with no mark is refused, and not taken to be empty',
  async (path) => {
    const project = new Project({ files: { keys: '', [path]: Buffer.from('{}', 'utf16le') } });
    const { code, stderr } = await project.command('run', '--model', project.model, '--env-file', 'keys');
    expect([code, stderr]).toEqual([2, expect.stringContaining('byte order mark')]);
  },
);
