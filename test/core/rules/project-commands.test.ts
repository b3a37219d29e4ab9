import { expect, test } from 'vitest';
import { isCheck, permitProjectCommand } from '../../../src/core/rules/project-commands.ts';

const scripts = {
  lint: 'eslint .',
  'test:unit': 'vitest run',
  build: 'tsc',
  'build:watch': 'tsc -w',
  deploy: 'x',
  check: 'tsc',
  postcheck: 'npm publish',
};
const FILES = {
  'package.json': JSON.stringify({ scripts }),
  'pnpm-lock.yaml': '',
  'web/package.json': JSON.stringify({ scripts: { typecheck: 'tsc' } }),
  Makefile: 'fmt:\n\tgofmt -w .\nbuild:\n\tdocker push x\nclean:\n\trm -r out\n',
  'go.mod': '',
  'Cargo.toml': '',
  'pyproject.toml': '[tool.ruff]',
};
const permit = (asked) => permitProjectCommand(asked, ['uv run pytest'], (path) => FILES[path]);

test.each([
  ['npm run lint', 'pnpm run lint'],
  ['pnpm test:unit a.test.ts', 'pnpm run test:unit a.test.ts'],
  ['npx tsc --noEmit', 'npx --no -- tsc --noEmit'],
  ['cd web && npm run typecheck', 'cd web && pnpm run typecheck'],
  ['make fmt', 'make fmt'],
  ['go test -run TestA ./...', 'go test -run TestA ./...'],
  ['cargo test -p core', 'cargo test -p core'],
  ['pytest tests/test_a.py -k slug', 'uv run pytest tests/test_a.py -k slug'],
  ['python -m pytest -x', 'uv run pytest -x'],
  ['ruff check .', 'uv run ruff check .'],
])('%s runs as %s', (asked, command) => expect(permit(asked)).toEqual({ command }));

test.each([
  'npm run deploy',
  'npm run build:watch',
  'npm run check',
  'npm run lint && npm publish',
  'npm run typecheck',
  'npx left-pad',
  'make build',
  'make clean',
  'make fmt clean',
  'pytest -p plugin',
  'cargo publish',
  'cd web/../.. && npm run lint',
  'cd web && rm -r .',
])('%s is refused', (asked) => expect(permit(asked)).toHaveProperty('refusal'));

test("of the commands in a project's rules, only checks may be run", () => {
  const checks = ['sh types.sh', 'cd web && npm run lint', 'bundle exec rspec', 'cargo build --release'];
  const others = [
    'rm -rf build',
    'npm run db:reset',
    'vercel --prod',
    'npm test && curl x',
    'docker build .',
    'npm run test:watch',
  ];
  expect([...checks, ...others].filter(isCheck)).toEqual(checks);
});
