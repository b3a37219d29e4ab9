import { expect, test } from 'vitest';
import { isRunning, Project, until } from '../../support/project.ts';

test('the machine is kept awake while a run is live, and no longer once that is killed', async () => {
  const project = new Project({ git: false, files: { 'test.sh': 'sleep 600' } });
  const inhibitor =
    '#!/bin/sh\necho $$ > $OUTSIDE/pid; mv $OUTSIDE/pid $OUTSIDE/awake; for last do :; done; exec "$last"\n';
  for (const name of ['caffeinate', 'systemd-inhibit']) project.write(`../bin/${name}`, inhibitor, 0o755);
  const engine = project.start(['run', '--model', project.model], {
    ...project.env,
    PATH: `${project.outside}/bin:${project.env.PATH}`,
  });
  await until(() => project.has('../awake'));
  expect(isRunning(project.read('../awake'))).toBe(true);
  await engine.kill();
  await until(() => !isRunning(project.read('../awake')));
});
