import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { freshEnvironment } from '../../../support/environment.js';
import { belfry, Product } from '../../../support/product.js';
import { listen } from '../../platform/outbound/loopback.js';

/** A runner with a command that will not end on SIGTERM, and that lives exactly as long as its connection. */
async function runStubbornCommand() {
  const heard: string[] = [];
  const { port, sockets } = await listen(createServer((socket) => socket.on('data', (text) => heard.push(`${text}`))));
  const script = `process.on('SIGTERM', () => socket.write('SIGTERM', () => console.log('last words')));
    process.stdout.on('error', () => {});
    const socket = require('net').connect(${port}, '127.0.0.1');`;
  const settings = await freshEnvironment({ BELFRY_SHUTDOWN_GRACE: '1s' });
  const product = await Product.start(settings, '--allow-shell');
  const params = { command: '"$NODE" -e "$SCRIPT"; true', env: { NODE: process.execPath, SCRIPT: script } };
  await product.call('POST', '/apply', { jobs: [{ key: 'a', handler: 'shell', params, onUnknown: 'fail' }] });
  await belfry({ ...settings, BELFRY_URL: product.url }, 'job', 'run', 'a');
  await expect.poll(() => sockets.length).toBe(1);
  const ended = () => expect.poll(() => [heard, sockets[0]?.destroyed]).toEqual([['SIGTERM'], true]);
  return { settings, product, ended };
}

test('a command ends with a runner that shuts down, and its last output is kept', async () => {
  const { settings, product, ended } = await runStubbornCommand();
  expect(await product.kill('SIGTERM')).toBe(0);
  await ended();
  const next = await Product.start(settings, '--services', 'api');
  const [{ id }] = await next.runs({ job: 'a' });
  const { items } = await next.call('GET', `/runs/${id}/logs`);
  expect(JSON.stringify(items)).toMatch(/last words.*SIGKILL/);
});

test('a command ends with a runner that is killed', async () => {
  const { product, ended } = await runStubbornCommand();
  await product.kill('SIGKILL');
  await ended();
});
