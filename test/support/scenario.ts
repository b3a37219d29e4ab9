// A short plan with a retry, a rollback, a rename and two commits, in a checkout that holds work of the user's.
import { readdirSync, statSync } from 'node:fs';
import { Project } from './project.ts';
import { create, patch, rename, replies } from './replies.ts';

/** Applied twice, this would show. */
const append = (line) => patch('log.txt', '@@', ' start', `+${line}`);

export const SCRIPT = [
  ...replies({ task: 1, attempt: 1 }, [append('first try'), create('parts/deep/1.txt', 'bad')]),
  ...replies({ task: 1, attempt: 2 }, append('second try')),
  ...replies(2, rename('parts/0.txt', 'moved/0.txt')),
];

export function scenario() {
  const project = new Project({ tasks: 2, files: { 'log.txt': 'start\n', mine: '1\n' }, script: SCRIPT });
  project.write('mine', '2\n');
  project.git('add', 'mine');
  project.write('mine', '3\n');
  return project;
}

const settled = (text) =>
  text
    .replace(
      /\d{8}-\d{6}-[0-9a-f]{6}|[0-9a-f]{40}|\d{4}-\d\d-\d\dT[^"]*|agentic-flow-test-\w+|as of event \d+|127\.0\.0\.1:\d+/g,
      '*',
    )
    .replace(/(Time:| in) \d+(\.\d)?s/g, '$1 *');

/** All that a run leaves behind, apart from ids and times. */
export async function outcomeOf(project) {
  const { state, tasks, usage } = await project.status();
  const paths = readdirSync(project.root, { recursive: true }).filter(
    (path) => !/^\.git(\/|$)|\.db|^\.agentic\/tmp\//.test(path),
  );
  return {
    status: { state, tasks, usage },
    files: Object.fromEntries(
      paths.map((path) => [path, statSync(project.at(path)).isFile() ? settled(project.read(path)) : null]),
    ),
    commits: settled(project.git('log', '--format=%T %B').replace(/^[0-9a-f]{40}/gm, (tree) => tree.slice(0, 12))),
    index: project.git('ls-files', '--stage'),
    locks: readdirSync(project.at('.git'), { recursive: true }).filter((path) => path.endsWith('.lock')),
    conversations: project.stored(({ db }) => db.all('SELECT json FROM messages').map(({ json }) => settled(json))),
  };
}
