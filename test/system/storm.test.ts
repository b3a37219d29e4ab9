// Kills the built command for real, at seeded moments. `npm run test:storm` does it a thousand times.
import { execFileSync } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { LLMock } from '@copilotkit/aimock';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { install, shellIn } from '../support/packages.ts';
import { until } from '../support/project.ts';
import { RULING, SCENARIOS, SCRIPT } from '../support/scenario.ts';

const KILLS = Number(process.env.STORM_KILLS ?? 12);
const SEED = Number(process.env.STORM_SEED ?? 1);
const GIT = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();

/** Answers from the request alone, so that a request which is sent twice can be seen, and does no harm. */
async function startModel() {
  const requests = [];
  const mock = new LLMock({ port: 0, host: '127.0.0.1', logLevel: 'silent' });
  const response = ({ messages }) => {
    const task = Number(/body of part (\d)/.exec(messages[1].content)[1]);
    const attempt = messages[1].content.includes('<failed_attempt') ? 2 : 1;
    const turn = messages.filter(({ role }) => role === 'assistant').length;
    const isRuling = messages[0].content.includes('RULING: yes');
    requests.push(`${task}/${isRuling ? 'judge' : attempt}/${turn}`);
    const { calls, text } = isRuling
      ? RULING
      : SCRIPT.filter((reply) => reply.task === task && (reply.attempt ?? 1) === attempt)[turn];
    const toolCalls = calls?.map(({ tool, args }, index) => ({
      id: `call_${turn}_${index}`,
      name: tool,
      arguments: JSON.stringify(args),
    }));
    return { ...(calls ? { toolCalls } : { content: text }), usage: { prompt_tokens: 100, completion_tokens: 10 } };
  };
  await mock.addFixture({ match: { predicate: () => true }, response }).start();
  onTestFinished(() => mock.stop());
  return { requests, args: ['run', '--model', 'ollama/mock', '--base-url', `${mock.url}/v1`] };
}

/** A git that kills the engine and its own group at its call number KILL_AT_CALL, and a hook that does so with the refs locked. */
function arm(project) {
  const kill = `kill -KILL "$(cat '${project.outside}/engine')" 0`;
  const counter = `'${project.outside}/count'`;
  const git = `#!/bin/sh
    echo >> ${counter}
    [ "$(wc -l < ${counter})" = "$KILL_AT_CALL" ] && { sleep "$KILL_AFTER"; ${kill}; } > /dev/null 2>&1 &
    exec '${GIT}' "$@"`;
  project.write('../bin/git', git, 0o755);
  project.hook('reference-transaction', `[ "$1" != "$KILL_IN_TRANSACTION" ] || ! grep -q refs/heads || ${kill}`);
}

const blows = fc.record({
  where: fc.constantFrom('start-up', 'at work', 'at work', 'at work', 'in git', 'in git', 'holding locks'),
  chance: fc.noBias(fc.integer({ min: 0, max: 999 })).map((thousandths) => thousandths / 1000),
});

async function strike(project, args, { where, chance }, { startUpMs, workMs }) {
  const env = { ...project.env, PATH: `${project.outside}/bin:${project.env.PATH}` };
  if (where === 'in git')
    Object.assign(env, {
      KILL_AT_CALL: `${1 + Math.floor(chance * 70)}`,
      KILL_AFTER: `0.00${Math.floor(chance * 1000) % 4}`,
    });
  if (where === 'holding locks') env.KILL_IN_TRANSACTION = chance < 0.7 ? 'prepared' : 'committed';
  project.write('../count', '');
  const engine = project.start(args, env);
  project.write('../engine', String(engine.pid));
  let hasEnded = false;
  engine.ended.then(() => {
    hasEnded = true;
  });
  if (where === 'at work') await until(() => hasEnded || engine.output.stdout !== '');
  if (where === 'at work' || where === 'start-up') {
    await Promise.race([engine.ended, sleep(chance * (where === 'at work' ? workMs : startUpMs))]);
    engine.kill();
  }
  return engine.ended;
}

/**
 * Gives a scenario packages, which each test spoils, and which the user installs again or cleans after each kill. Its
 * tests fail unless they find the version that the user has last installed.
 */
function withPackages({ scenario, outcomeOf }, sandbox) {
  const check = `[ "$(cat node_modules/p1/version)" = "$(cat version)" ] && [ -f "node_modules/v$(cat version)/lib/9.js" ] &&
    [ $(ls -d node_modules/v* | wc -l) = 1 ] && [ ! -e node_modules/p2/left ] || { echo stale packages; exit 1; }`;
  const meddle = (project, version) =>
    shellIn(
      project.at('node_modules'),
      `rm -rf v* ${version % 2 ? `.cache p${2 + version}` : ''}; cp -R p1 v${version}; echo ${version} | tee ../version > p1/version`,
    );
  return {
    meddle,
    scenario() {
      const project = install(Object.assign(scenario(), { sandbox }));
      appendFileSync(project.at('.git/info/exclude'), 'version\n');
      // Only the attempt that fails spoils them, as what a passing one writes is meant to stay.
      project.write(
        'test.sh',
        `! grep -rq bad parts || { rm -rf node_modules/v*; touch node_modules/p2/left; echo bad; exit 1; }\n${check}\n${project.read('test.sh')}`,
      );
      project.commit('Test the packages', 'test.sh');
      meddle(project, 0);
      return project;
    },
    outcomeOf(project) {
      shellIn(project.root, 'rm -r node_modules version');
      return outcomeOf(project);
    },
  };
}

const STORMS = {
  ...SCENARIOS,
  'one job and packages that change': withPackages(SCENARIOS['one job'], 'off'),
  'two jobs on overlays of packages that change': withPackages(SCENARIOS['two jobs'], 'auto'),
};

test.each([
  ['one job', 1],
  ['two jobs', 2],
  ['no isolation', 1],
  ['one job and packages that change', 1],
  ['two jobs on overlays of packages that change', 2],
])(
  `${KILLS} kills with %s, and seed ${SEED}, make no difference, and each repeats at most one request a job`,
  {
    timeout: KILLS * 20_000,
  },
  async (name, jobs) => {
    const { scenario, outcomeOf, meddle } = STORMS[name];
    const { requests, args } = await startModel();
    const clean = scenario();
    const startedMs = performance.now();
    const engine = clean.start(args);
    await until(() => engine.output.stdout !== '');
    const startUpMs = performance.now() - startedMs;
    expect((await engine.ended).code).toBe(0);
    const timing = { startUpMs, workMs: (performance.now() - startedMs - startUpMs) * 0.7 };
    const [expected, cleanRequests] = [await outcomeOf(clean), requests.splice(0)];

    const plan = fc.sample(blows, { seed: SEED, numRuns: KILLS * 5 });
    const tally = { kills: 0, runs: 0, repeatedRequests: 0 };
    while (tally.kills < KILLS) {
      const project = scenario();
      arm(project);
      let kills = 0;
      for (;;) {
        const blow = tally.kills + kills < KILLS ? plan.shift() : { where: 'nowhere' };
        const { code, signal, stdout, stderr } = await strike(project, args, blow, timing);
        expect(requests.length - new Set(requests).size).toBeLessThanOrEqual(kills * jobs);
        if (code === 0) break;
        expect(signal, stdout + stderr).toBe('SIGKILL');
        tally[blow.where] = (tally[blow.where] ?? 0) + 1;
        kills++;
        meddle?.(project, kills);
      }
      expect(await outcomeOf(project)).toEqual(expected);
      // Only ever the newest request is sent again, never one whose reply was stored and built on.
      const byTask = (all) => all.toSorted((a, b) => a[0] - b[0]);
      expect(byTask(requests).filter((request, index, all) => request !== all[index - 1])).toEqual(
        byTask(cleanRequests),
      );
      tally.repeatedRequests += requests.splice(0).length - cleanRequests.length;
      tally.kills += kills;
      tally.runs++;
    }
    process.stdout.write(`${JSON.stringify(tally)}\n`);
  },
);
