// Compiles machines/ and src/ into an empty dist/, so that a deleted source file never ships.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { buildSync } from 'esbuild';

rmSync('dist', { recursive: true, force: true });
execFileSync('tsc', { stdio: 'inherit' });

// The library is loaded as it was compiled. The command is bundled, as each file costs a millisecond at every start.
buildSync({
  entryPoints: { 'agentic-flow': 'src/cli/main.ts' },
  outdir: 'dist/bin',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
});
rmSync('dist/src/cli', { recursive: true });
