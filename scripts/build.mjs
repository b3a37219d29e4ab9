// Compiles machines/ and src/ into an empty dist/, so that a deleted source file never ships.
import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';

rmSync('dist', { recursive: true, force: true });
execFileSync('tsc', { stdio: 'inherit' });
chmodSync('dist/src/cli/main.js', 0o755);
