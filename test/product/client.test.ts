import { expect, onTestFinished, test } from 'vitest';
import { Client } from '../../dist/index.js';
import { startTarget } from '../support/target.js';
import { runTo, startServer, untilRun } from './server.js';

test('a client sends every command over HTTP', async () => {
  const { server } = await startServer();
  const client = new Client({ url: server.url, token: 'test-token', actor: 'orders' });
  onTestFinished(() => client.close());
  const trigger = { cron: '0 9 * * *', timezone: 'UTC', startAt: '2090-01-01T00:00:00Z' };
  const definition = { key: 'a', handler: 'echo', trigger, breaker: {} };
  const order = 9007199254740993n;

  const receipts = await Promise.all([
    client.add(definition),
    client.stop('a'),
    client.cron('a', { cron: '0 10 * * *' }),
    client.add(definition),
    client.start('a'),
    client.postpone('a', { by: '1h' }),
    client.timer('a', { key: order, in: '1h' }),
    client.cancelTimer('a', { key: order }),
    client.reset('a'),
    client.backfill('a', { from: new Date(Date.now() - 60_000), to: new Date(Date.now() - 30_000) }),
  ]);
  expect(receipts.map(({ result }) => result)).toMatchObject([
    { state: 'active', nextFireAt: '2090-01-01T09:00:00.000Z' },
    { state: 'stopped' },
    { trigger: { cron: '0 10 * * *' } },
    { changed: false },
    { state: 'active', nextFireAt: '2090-01-01T10:00:00.000Z' },
    { dueAt: '2090-01-01T11:00:00.000Z' },
    { key: '9007199254740993', state: 'scheduled' },
    { key: '9007199254740993', state: 'cancelled' },
    { key: 'a', changed: false },
    { slots: 0 },
  ]);

  const runOnce = () => client.run('a', { input: { order } }, { id: 'once' });
  const receipt = await runOnce();
  await untilRun(server, String(receipt.result?.id), { state: 'succeeded', output: { order } });
  expect(await runOnce()).toEqual(receipt);
  expect((await client.timer('a', { key: order, in: '1h', rearm: true })).result).toMatchObject({ generation: 1 });
  expect((await client.delete('a')).result).toMatchObject({ cancelled: 2 });
  await expect(client.run('a')).rejects.toMatchObject({ name: 'Refusal', code: 'not-found' });

  await client.add({ key: 'b', handler: 'http', params: { url: (await startTarget()).url, awaitResult: true } });
  const runId = await runTo(server, 'running', 'b');
  await client.result({ runId, attempt: 1, outcome: 'failed', permanent: true });
  expect((await client.retryRun({ runId })).result).toMatchObject({ changed: true });
  expect((await client.cancelRun({ runId })).result).toMatchObject({ state: 'cancelled' });

  const addCanary = (percent: number) => client.add({ key: 'c', handler: 'old', canary: { percent, handler: 'new' } });
  await addCanary(10);
  const changes = await Promise.all([
    client.dropCanary('c'),
    addCanary(20),
    client.promoteCanary('c'),
    client.rollback('c', { version: 2 }),
  ]);
  expect(changes.map(({ result }) => [result?.handler, result?.canary?.handler])).toEqual([
    ['old', undefined],
    ['old', 'new'],
    ['new', undefined],
    ['old', undefined],
  ]);

  const stranger = new Client({ url: server.url, token: 'wrong' });
  await expect(stranger.stop('b')).rejects.toMatchObject({ name: 'DeliveryError', code: 'unauthorized' });
});
