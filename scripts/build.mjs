// Compiles machines/ and src/ into an empty dist/, so that a deleted source file never ships.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { buildSync } from 'esbuild';

const changedAtMs = (path) => statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
const under = (top) => [top, ...readdirSync(top, { recursive: true }).map((name) => `${top}/${name}`)];
const inputs = ['package-lock.json', 'tsconfig.json', 'scripts/build.mjs', ...under('src'), ...under('machines')];
const builtAtMs = changedAtMs('dist/page/inspector.js');
if (process.argv.includes('--if-stale') && inputs.every((path) => changedAtMs(path) < builtAtMs)) process.exit(0);

rmSync('dist', { recursive: true, force: true });
execFileSync('tsc', { stdio: 'inherit' });

// The library is loaded as it was compiled. The command is bundled, as each file costs a millisecond at every start.
buildSync({
  entryPoints: { 'agentic-flow': 'src/ui/cli/main.ts' },
  outdir: 'dist/bin',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
});
rmSync('dist/src/ui/cli', { recursive: true });

// The inspector's pages hold all that they need, these libraries included, and so their licences too.
const licences = ['preact/LICENSE', 'lowlight/license', 'highlight.js/LICENSE', 'devlop/license'].map(
  (file) => `/* ${file}: ${readFileSync(`node_modules/${file}`, 'utf8')} */`,
);
buildSync({
  entryPoints: ['inspector.tsx', 'inspector.css', 'inspector.html', 'bridge.ts', 'bridge.html', 'icon.svg'].map(
    (name) => `src/ui/inspector/page/${name}`,
  ),
  outdir: 'dist/page',
  bundle: true,
  minify: true,
  format: 'esm',
  loader: { '.html': 'copy', '.svg': 'copy' },
  footer: { js: licences.join('\n') },
});
