import { createHook } from 'node:async_hooks';
import { execFileSync } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { Socket } from 'node:net';
import kafkajs, { type Admin } from 'kafkajs';
import { pino } from 'pino';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { IncomingMessage, SubscribeOptions } from '../../shared/platform/bus/bus.js';
import { MissingTopicError } from '../../shared/platform/bus/bus.js';
import { codecs } from '../../shared/platform/bus/kafka/codecs.js';
import { KafkaBus } from '../../shared/platform/bus/kafka/kafka-bus.js';
import { stackSetting } from '../support/mode.js';

const { CompressionTypes, Kafka, logLevel } = kafkajs;
const brokers = stackSetting('BELFRY_KAFKA_BROKERS').split(',');
const kafka = new Kafka({ brokers, logLevel: logLevel.NOTHING, retry: { retries: 20, maxRetryTime: 500 } });

let admin: Admin;
let topicPrefix: string;
let topic: string;
let group: string;
let logged: string[];
let bus: KafkaBus;

function openBus(partitions = 1): KafkaBus {
  const log = pino({}, { write: (line) => logged.push(JSON.parse(line).msg) });
  return new KafkaBus({ brokers, topicPrefix, partitions }, log);
}

beforeEach(async () => {
  admin = kafka.admin();
  await admin.connect();
  topicPrefix = `kafka-${randomUUID()}`;
  [topic, group, logged] = [`${topicPrefix}.news`, `${topicPrefix}.readers`, []];
  bus = openBus();
});
afterEach(async () => {
  await Promise.all([bus.close(), admin.disconnect()]);
  vi.restoreAllMocks();
});

const send = (...values: string[]) => bus.publish(values.map((value) => ({ topic, value })));
const hasReadAll = async () => bus.hasRead(group, topic, await bus.positions(topic));

function read(from: SubscribeOptions['from'] = 'earliest') {
  const messages: IncomingMessage[] = [];
  bus.subscribe({ topic, group, from, onBatch: async (batch) => void messages.push(...batch) });
  return { messages, values: () => messages.map(({ value }) => String(value)) };
}

function kcat(lines: string[], ...options: string[]): void {
  const input = `${lines.join('\n')}\n`;
  execFileSync('kcat', ['-P', '-b', brokers.join(','), '-t', topic, ...options], { input, timeout: 30_000 });
}

test('a group that commits lazily still commits its last messages', async () => {
  bus.subscribe({ topic, group, from: 'earliest', commitsLazily: true, onBatch: async () => {} });
  for (const value of ['first', 'last']) {
    await send(value);
    await expect.poll(hasReadAll).toBe(true);
  }
});

describe('what other producers write', () => {
  beforeEach(() => bus.createTopics([topic]));

  test.each([
    ['gzip', CompressionTypes.GZIP],
    ['snappy', CompressionTypes.Snappy],
    ['lz4', CompressionTypes.LZ4],
    ['zstd', CompressionTypes.ZSTD],
  ])('%s batches are read', async (name, type) => {
    // Enough for several blocks of a frame.
    const digests = Array.from({ length: 2000 }, (_, index) => createHash('sha256').update(`${index}`).digest('hex'));
    const lines = digests.map((order) => JSON.stringify({ order, note: '已付款'.repeat(10) }));
    kcat(lines, '-z', name, '-X', 'linger.ms=200');
    const codec = vi.spyOn(codecs, type);
    await expect.poll(read().values).toEqual(lines);
    // kcat sends a batch as it is if it doubts that the broker knows the codec.
    expect(codec).toHaveBeenCalled();
  });

  test('a null value, and repeated or empty headers, are passed on', async () => {
    kcat(['key:'], '-K:', '-Z', '-H', 'Try=1', '-H', 'Try=2', '-H', 'bare');
    const { messages } = read();
    await expect.poll(() => messages).toMatchObject([{ value: null, headers: { try: '2', bare: '' } }]);
  });

  test('a consumer that kafkajs stops for good is rebuilt', async () => {
    const line = 'a'.repeat(1000);
    kcat([line], '-z', 'lz4');
    const codec = vi.spyOn(codecs, CompressionTypes.LZ4).mockImplementation(() => {
      throw new TypeError('a bug in a codec');
    });
    const reader = read();
    await expect.poll(() => logged).toEqual(['Kafka is failing; will keep trying']);
    codec.mockRestore();
    await expect.poll(reader.values).toEqual([line]);
  });

  test('aborted messages are hidden, markers count as read, and an open transaction does not', async () => {
    const producer = kafka.producer({ transactionalId: topicPrefix, maxInFlightRequests: 1 });
    await producer.connect();
    onTestFinished(() => producer.disconnect());
    const reader = read();
    const endings = ['abort', 'commit', 'abort'] as const;
    for (const ending of endings) {
      const transaction = await producer.transaction();
      await transaction.send({ topic, messages: [{ value: ending }] });
      expect(await hasReadAll()).toBe(false);
      const end = Number((await bus.positions(topic))[0]);
      await transaction[ending]();
      await expect.poll(() => bus.positions(topic)).toEqual({ 0: String(end + 1) });
      await expect.poll(hasReadAll).toBe(true);
    }
    expect(reader.values()).toEqual(['commit']);
  });
});

describe('topics', () => {
  test('processes that start together create one, with the partitions asked for', async () => {
    const buses = Array.from({ length: 6 }, () => openBus(4));
    onTestFinished(async () => void (await Promise.all(buses.map((each) => each.close()))));
    await Promise.all(buses.flatMap((each) => [each.createTopics([topic]), each.publish([{ topic, value: 'a' }])]));
    const ends = Object.values(await bus.positions(topic));
    expect(ends).toHaveLength(4);
    expect(ends.reduce((sum, end) => sum + Number(end), 0)).toBe(6);
  });

  test("a user's is never created, holds up no other, and is read from its start once it exists", async () => {
    const own = topic;
    topic = `${topicPrefix}-orders`;
    const reader = read('latest');
    await Promise.all([expect(send('a')).rejects.toThrow('does not exist'), bus.publish([{ topic: own, value: 'a' }])]);
    await expect(send('a')).rejects.toMatchObject({ cause: expect.any(MissingTopicError) });
    expect(await hasReadAll()).toBe(true);
    await expect.poll(() => logged).toHaveLength(1);
    expect(await admin.listTopics()).not.toContain(topic);
    await bus.createTopics([topic]);
    await send('first');
    await expect.poll(reader.values).toEqual(['first']);
  });

  test('one of our own that is deleted is made anew', async () => {
    const reader = read();
    await send('a', 'b');
    await expect.poll(hasReadAll).toBe(true);
    await admin.deleteTopics({ topics: [topic] });
    await expect.poll(() => bus.positions(topic)).toEqual({ 0: '0' });
    await send('c');
    await expect.poll(reader.values).toEqual(['a', 'b', 'c']);
  });

  test('what retention has removed is neither waited for nor started from', async () => {
    await send('a', 'b', 'c');
    // The admin deletes records only of a topic that it has looked at.
    await admin.fetchTopicOffsets(topic);
    await admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: '2' }] });
    expect(await bus.hasRead(group, topic, { 0: '2' })).toBe(true);
    expect(await bus.hasRead(group, topic, { 0: '3' })).toBe(false);
    await expect.poll(read({ 0: '1' }).values).toEqual(['c']);
  });

  test('under a low size limit, only a message that is too large alone fails', async () => {
    const configEntries = [{ name: 'max.message.bytes', value: '10000' }];
    await admin.createTopics({ topics: [{ topic, configEntries }], waitForLeaders: false });
    const fitting = ['a', 'b', 'c', 'd'].map((letter) => letter.repeat(6000));
    await Promise.all([expect(send('x'.repeat(20_000))).rejects.toThrow('MESSAGE_TOO_LARGE'), send(...fitting)]);
    await expect.poll(read().values).toEqual(fitting);
  });
});

test('a connection sends without delay, and sets no timer while idle', async () => {
  // The test's own client keeps the timers of kafkajs.
  await admin.disconnect();
  const setNoDelay = vi.spyOn(Socket.prototype, 'setNoDelay');
  await bus.ping();
  expect(setNoDelay).toHaveBeenCalledWith(true);

  const kafkaTimers: string[] = [];
  const hook = createHook({
    init(_id, type) {
      const { stack = '' } = new Error();
      if (type === 'Timeout' && stack.includes('scheduleCheckPendingRequests')) kafkaTimers.push(stack);
    },
  }).enable();
  await bus.ping().finally(() => hook.disable());
  expect(kafkaTimers).toEqual([]);
});
