import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { Redis } from 'ioredis';
import { expect, onTestFinished } from 'vitest';
import { condaProgram } from '../../../scripts/stack/downloads.js';
import { temporaryFolder } from '../../support/environment.js';

async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A Redis that a test may empty, since the stack's is shared. */
export async function startRedis(): Promise<{ url: string; client: Redis }> {
  const port = await freePort();
  const options = ['--bind', '127.0.0.1', '--port', String(port), '--save', '', '--dir', temporaryFolder()];
  const child = spawn(await condaProgram('redis-server'), options);
  onTestFinished(() => void child.kill('SIGKILL'));
  let output = '';
  child.stdout.on('data', (text) => {
    output += text;
  });
  await expect.poll(() => output).toContain('Ready to accept connections');
  const url = `redis://127.0.0.1:${port}`;
  const client = new Redis(url);
  onTestFinished(() => client.disconnect());
  return { url, client };
}
