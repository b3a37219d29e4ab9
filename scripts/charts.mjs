// `npm run charts`: draws each machine into docs/charts/, with the built command.
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { MACHINES } from '../dist/src/engine/queries/machines.js';

rmSync('docs/charts', { recursive: true, force: true });
mkdirSync('docs/charts');
for (const name of MACHINES.keys())
  writeFileSync(`docs/charts/${name}.svg`, execFileSync(process.execPath, ['dist/bin/agentic-flow.js', 'graph', name]));
