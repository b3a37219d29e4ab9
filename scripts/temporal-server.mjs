import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';

/** The arguments that start Temporal's development server on a free loopback port. It prints `sign` once it is up. */
export async function devServerIn(folder) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const args = ['server', 'start-dev', '--ip', '127.0.0.1', '--port', `${port}`, '--headless'];
  return {
    address: `127.0.0.1:${port}`,
    args: [...args, '--db-filename', join(folder, 'temporal.db')],
    sign: `:${port}`,
  };
}
