import { expect, test } from 'vitest';
import { isSecretsFile } from '../../src/core/rules/paths.ts';
import { secretsOf } from '../../src/workspace/files/secrets-files.ts';
import { Project } from '../support/project.ts';

const TOKEN = 'dummy0token1for2tests3';

test("agents' and editors' settings are secrets files, and their other files are not", () => {
  const secret = [
    '.mcp.json',
    'app/.cursor/mcp.json',
    '.claude/settings.local.json',
    '.vscode/settings.json',
    '.codex/config.toml',
    '.idea/dataSources.xml',
    'opencode.json',
    '.aider.conf.yml',
  ];
  const harmless = [
    '.mcp.json.example',
    'src/settings.json',
    '.vscode/extensions.json',
    '.claude/commands/a.md',
    'constructor/a',
  ];
  expect([...secret, ...harmless].filter(isSecretsFile)).toEqual(secret);
});

test.each([
  ['.mcp.json', { env: { TRACKER_TOKEN: TOKEN } }],
  ['.cursor/mcp.json', { headers: { Authorization: `Bearer ${TOKEN}` } }],
  ['.vscode/mcp.json', { args: ['--token', TOKEN] }],
  ['.gemini/settings.json', { args: [`--token=${TOKEN}`] }],
])('the token in %s is masked however the file is laid out, and its names are not', async (path, server) => {
  for (const indent of [0, 2]) {
    const settings = JSON.stringify(
      { mcpServers: { tracker: { command: 'mcp-server-for-the-tracker', ...server } } },
      null,
      indent,
    );
    const { root } = new Project({ git: false, files: { [path]: settings } });
    const secrets = await secretsOf(root, {}, undefined, { notSecrets: [] });
    expect(secrets.mask(`mcp-server-for-the-tracker ${TOKEN}`)).toBe('mcp-server-for-the-tracker [redacted]');
  }
});
