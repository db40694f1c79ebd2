import { deflateSync, inflateSync } from 'node:zlib';
import { expect, type TestContext, test } from 'vitest';
import type { OutgoingMessage } from '../../shared/platform/bus/bus.js';
import { sql } from '../../shared/platform/store/sql.js';
import { Rig } from '../support/rig.js';
import { openTopic } from './kafka-topic.js';

async function setUp(context: TestContext) {
  const rig = await Rig.open();
  const { store, outbox, bus } = rig.runtime;
  const write = (...messages: OutgoingMessage[]) =>
    store.transaction((transaction) => outbox.write(transaction, messages));
  const kept = async () => {
    const rows = await store.rows<{ messages: Buffer }>(sql`SELECT messages FROM belfry_outbox ORDER BY id`);
    const messages: OutgoingMessage[] = rows.flatMap((row) => JSON.parse(inflateSync(row.messages).toString()));
    return messages.map(({ value }) => value.slice(0, 9));
  };
  const relay = async () => {
    rig.now += 60_000;
    await outbox.relayOnce().catch(() => {});
  };
  const count = async (topic: string) =>
    Object.values(await bus.positions(topic)).reduce((sum, end) => sum + Number(end), 0);
  const good = await openTopic(context, { 'max.message.bytes': '10000' }, 2);
  return { rig, write, kept, relay, count, good: good.topic, missing: `${good.topic}-later` };
}

test('only the messages of a topic that cannot be written are kept and sent again', async (context) => {
  const { rig, write, kept, relay, count, good, missing } = await setUp(context);
  await write({ topic: good, value: 'sent' }, { topic: missing, value: 'kept' });
  await write({ topic: good, value: 'sent too' });
  await expect.poll(kept).toEqual(['kept']);
  await relay();
  await rig.runtime.bus.createTopics([missing]);
  await expect.poll(() => relay().then(kept), { interval: 500 }).toEqual([]);
  expect([await count(good), await count(missing)]).toEqual([2, 1]);
});

test('a message that is too large is kept alone', async (context) => {
  const { write, kept, relay, count, good } = await setUp(context);
  await write(...['before', 'x'.repeat(20_000), 'after'].map((value) => ({ topic: good, key: 'k', value })));
  await expect.poll(kept).toEqual(['xxxxxxxxx']);
  await relay();
  expect(await count(good)).toBe(2);
});

test('what one partition took is not repeated when another refuses its share', async (context) => {
  const { write, kept, count, good } = await setUp(context);
  // These keys go to different partitions.
  await write({ topic: good, key: 'a', value: 'small' }, { topic: good, key: 'd', value: 'x'.repeat(20_000) });
  await expect.poll(kept).toEqual(['xxxxxxxxx']);
  expect(await count(good)).toBe(1);
});

test('rows that a crash left are relayed once, past any number of rows that cannot be', async (context) => {
  const { rig, kept, count, good, missing } = await setUp(context);
  const { store, outbox } = rig.runtime;
  const leave = (relayAt: number, messages: OutgoingMessage[]) =>
    store.write(sql`INSERT INTO belfry_outbox (written_at, relay_at, messages)
                    VALUES (${rig.now}, ${relayAt}, ${deflateSync(JSON.stringify(messages))})`);
  const stuck = { topic: missing, value: 'stuck' };
  for (let row = 0; row < 45; row++) await leave(0, [stuck]);
  await leave(1, [stuck, { topic: good, value: 'left' }]);
  for (const _pass of [1, 2]) {
    while (await outbox.relayOnce().catch(() => false));
    await expect.poll(kept).toEqual(Array(46).fill('stuck'));
    rig.now += 60_000;
  }
  expect(await count(good)).toBe(1);
});
