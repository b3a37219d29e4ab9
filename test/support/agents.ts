// Projects whose attempts go to the scripted agent in acp-agent.mjs.
import fs from 'node:fs';
import { join, resolve } from 'node:path';
import { Project } from './project.ts';

export const GOOD = { sh: 'echo good > parts/$AGENTIC_FLOW_TASK.txt' };
export const BAD = { sh: 'echo bad > parts/$AGENTIC_FLOW_TASK.txt' };

/** `sessions` has the steps for each start of the agent. `project.heard(name)` gives what it has logged under a name. */
export function withAgent(sessions, { config, ...options } = {}) {
  const project = new Project(options);
  const file = join(project.outside, 'agent.json');
  const agents = { mine: { command: process.execPath, args: [resolve('test/support/acp-agent.mjs'), file] } };
  fs.writeFileSync(file, JSON.stringify(sessions));
  fs.writeFileSync(`${file}.log`, '');
  project.write('.agentic/config.json', JSON.stringify({ agent: 'mine', agents, ...config }));
  project.git('add', '.agentic');
  project.git('commit', '-q', '--amend', '--no-edit');
  const heard = (name) =>
    fs
      .readFileSync(`${file}.log`, 'utf8')
      .split('\n')
      .flatMap((line) => (line && JSON.parse(line)[name]) || []);
  return Object.assign(project, { heard, scripted: project.model, model: undefined, env: { ...process.env } });
}
