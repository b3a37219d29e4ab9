// Runs a program, and passes whatever it sends to a loopback URL on to a Unix socket outside its network namespace.
import { spawn } from 'node:child_process';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const [url, socket, program, ...args] = process.argv.slice(2);
createServer((client) => pipeline(client, connect(socket), client, () => {})).listen(
  new URL(url).port,
  '127.0.0.1',
  () => spawn(program, args, { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1)),
);
