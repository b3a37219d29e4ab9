// A short plan with a retry, a rename, a generator, a ruling, a formatting hook and two commits, in a checkout that
// holds work of the user's.
import { readdirSync, statSync } from 'node:fs';
import { homesOf } from './packages.ts';
import { Project, TEST_SH } from './project.ts';
import { create, grants, patch, planOf, rename, replace, replies, runTests } from './replies.ts';

/** Applied twice, this would show, and so would the generator. */
const append = (line) => patch('log.txt', '@@', ' start', `+${line}`);

export const RULING = grants(2, 'The body of part 2.');

export const SCRIPT = [
  ...replies({ task: 1, attempt: 1 }, [append('first try'), create('parts/deep/1.txt', 'bad')]),
  ...replies({ task: 1, attempt: 2 }, append('second try  ')),
  ...replies(2, [
    rename('parts/0.txt', 'moved/0.txt'),
    replace('test/folder', 'parts', 'moved'),
    runTests('sh generate.sh'),
  ]),
  RULING,
];

export function scenario() {
  const files = {
    'plan.md': planOf(2, (task) => (task === 2 ? 'Run `sh generate.sh` afterwards.' : '')),
    'generate.sh': "ls moved >> index.txt; printf '\\0' >> moved/stamp",
    'test.sh': `${TEST_SH}test -f "$(cat test/folder)/0.txt"\n`,
    'test/folder': 'parts\n',
    'index.txt': '',
    'log.txt': 'start\n',
    mine: '1\n',
  };
  const project = new Project({ files, script: SCRIPT });
  project.hook('pre-commit', "! grep -q ' $' log.txt || { sed -i 's/ *$//' log.txt; exit 1; }");
  project.write('mine', '2\n');
  project.git('add', 'mine');
  project.write('mine', '3\n');
  return project;
}

/** The same tasks, side by side. */
export function parallelScenario() {
  const project = scenario();
  project.edit('plan.md', /^(## Task .*)$/gm, '$1\n\nDepends: none');
  project.write('.agentic/config.json', '{"jobs": 2}');
  project.commit('Allow two jobs', 'plan.md', '.agentic/config.json');
  return project;
}

/** The same tasks, with no workspace but the checkout. */
function inPlaceScenario() {
  const project = scenario();
  project.write('.agentic/config.json', '{"workspace": "in-place"}');
  project.commit('Work in place', '.agentic/config.json');
  return project;
}

/** The same changes, made by an outside agent, which is the judge too. */
function agentScenario() {
  const project = scenario();
  const agentCommand = `if grep -q 'RULING: yes'; then echo stray >> log.txt; echo '${RULING.text}'; exit; fi
  case $AGENTIC_FLOW_TASK.$AGENTIC_FLOW_ATTEMPT in
    1.1) echo first try >> log.txt; mkdir parts/deep; echo bad > parts/deep/1.txt ;;
    1.2) echo 'second try  ' >> log.txt ;;
    *) mkdir moved; cp parts/0.txt moved; git rm -q parts/0.txt; echo moved > test/folder; sh generate.sh ;;
  esac`;
  project.write('.agentic/config.json', JSON.stringify({ agentCommand }));
  project.commit('Use an agent', '.agentic/config.json');
  return Object.assign(project, { scripted: project.model, model: undefined });
}

/** The agent's attempts, side by side and reviewed. */
function combinedScenario() {
  const project = agentScenario();
  project.edit('plan.md', /^(## Task .*)$/gm, '$1\n\nDepends: none');
  project.edit('.agentic/config.json', '{', '{"jobs": 2, "review": "fix", ');
  project.commit('Allow two jobs, and review them', 'plan.md', '.agentic/config.json');
  project.script([RULING, ...[1, 2].map((task) => ({ task, role: 'reviewer', text: 'NO FINDINGS' }))]);
  return Object.assign(project, { model: project.scripted });
}

/** What a parallel run leaves behind, apart from the order in which its tasks happened to land. */
export async function parallelOutcomeOf(project) {
  const { status, files, index, locks } = await outcomeOf(project);
  return {
    status,
    files: Object.entries(files).filter(([path]) => !path.startsWith('.agentic/')),
    index,
    locks,
    commits: project.commits().sort(),
    merges: project.git('log', '--merges', '--oneline'),
    refs: project.git('for-each-ref', '--format=%(refname)'),
    worktrees: [project.has('.git/worktrees'), homesOf(project)],
    messages: project.stored(({ db }) => db.all('SELECT task, attempt, count(*) FROM messages GROUP BY 1, 2')),
  };
}

const agentOutcomeOf = async (project) => ({ ...(await parallelOutcomeOf(project)), messages: 'begun again' });

export const SCENARIOS = {
  'one job': { scenario, outcomeOf },
  'no isolation': { scenario: inPlaceScenario, outcomeOf },
  'an agent': { scenario: agentScenario, outcomeOf: agentOutcomeOf },
  'two jobs, an agent and review': { scenario: combinedScenario, outcomeOf: agentOutcomeOf },
  'two jobs': { scenario: parallelScenario, outcomeOf: parallelOutcomeOf },
};

const settled = (text) =>
  text
    .replace(
      /\d{8}-\d{6}-[0-9a-f]{6}|[0-9a-f]{40}|\d{4}-\d\d-\d\dT[^"]*|agentic-flow-test-\w+|as of event \d+|127\.0\.0\.1:\d+/g,
      '*',
    )
    .replace(/(Time:| in) (\d+m )?\d+(\.\d)?s/g, '$1 *');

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
