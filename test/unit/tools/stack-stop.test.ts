import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { stackDir } from '../../../scripts/stack/layout.js';
import { NativeRuntime } from '../../../scripts/stack/native-runtime.js';
import { takenPortOf } from '../../../scripts/stack/server.js';
import { freePorts } from '../../support/ports.js';

test('a server of the stack has stopped only once its port is free', async () => {
  const [port] = await freePorts(1);
  // Its child holds the port for a moment after it has died, as the kernel does for a large process.
  const holder = `net.createServer().listen(${port}, '127.0.0.1', () => fs.writeFileSync('listening', ''));
    process.stdin.resume().on('end', () => setTimeout(process.exit, 500));`;
  const parent = `child_process.spawn(process.execPath, ['-e', ${JSON.stringify(holder)}])`;
  const server = {
    name: 'lingering',
    ports: [port],
    configure: async () => {},
    prepare: async ({ dataDir }) => [process.execPath, '-e', parent, dataDir],
  };
  const folder = join(stackDir, server.name);
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  const runtime = new NativeRuntime();
  onTestFinished(() => runtime.stop(server, 'SIGKILL').then(() => rm(folder, { recursive: true })));
  await runtime.start(server);
  await expect.poll(() => existsSync(join(folder, 'listening')), { timeout: 60_000 }).toBe(true);
  expect(await takenPortOf(server)).toBe(port);

  await runtime.stop(server, 'SIGKILL');
  expect(await takenPortOf(server)).toBeUndefined();
});
