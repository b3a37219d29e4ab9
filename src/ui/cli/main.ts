#!/usr/bin/env node
import { main } from './program.ts';

// A closed pipe, as after `| head`, is no reason to drop a night's run.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

await main(process.argv.slice(2));
