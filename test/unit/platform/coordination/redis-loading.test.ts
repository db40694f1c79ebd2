import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { RedisCoordination } from '../../../../shared/platform/coordination/redis-coordination.js';

test('the first call fails in time while Redis is still loading its data', async () => {
  const info = 'loading:1\r\nloading_eta_seconds:600\r\n';
  const server = createServer((socket) => {
    socket.on('error', () => {});
    socket.on('data', (bytes) => {
      for (const [, verb] of String(bytes).matchAll(/\*\d+\r\n\$\d+\r\n(\w+)/g))
        socket.write(/info/i.test(verb) ? `$${info.length}\r\n${info}\r\n` : '+OK\r\n');
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const coordination = new RedisCoordination(`redis://127.0.0.1:${server.address().port}`, 'test');
  onTestFinished(async () => {
    await coordination.close();
    server.close();
  });
  await expect(coordination.ping()).rejects.toThrow('Redis: not connected yet');
});
