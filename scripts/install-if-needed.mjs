// Lets `npm start` and `npm test` work on a fresh clone, and after a pull that changed the dependencies.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

if (process.platform === 'win32') {
  console.error('agentic-flow does not run on Windows. Use WSL.');
  process.exit(1);
}

const read = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {});
const isMissing = ([folder, { version, optional }]) =>
  folder !== '' && !optional && read(`${folder}/package.json`).version !== version;

if (Object.entries(read('package-lock.json').packages).some(isMissing)) {
  console.log('Installing dependencies. If SQLite has to be compiled, this takes a few minutes.');
  execFileSync('npm', ['ci', '--include=dev'], { stdio: 'inherit' });
}
