import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import kafkajs from 'kafkajs';
import { describe, test, vi } from 'vitest';
import { limits } from '../../schemas/limits.js';
import type { IncomingMessage } from '../../shared/platform/bus/bus.js';
import { codecs } from '../../shared/platform/bus/kafka/codecs.js';
import { brokers, openTopic } from './kafka-topic.js';

const MiB = 1024 * 1024;
const eventBytes = 16_000;
const events = (count: number) => Array.from({ length: count }, (_, index) => `${index}`.padEnd(eventBytes, 'ab'));
const bytesOf = (batch: IncomingMessage[]) => batch.reduce((sum, { value }) => sum + (value?.length ?? 0), 0);
const hashOf = (values: unknown[]) => createHash('sha256').update(values.join()).digest('hex');

/** Writes the lines as one batch. */
async function kcat(topic: string, codec: string, lines: string[]): Promise<void> {
  const sizes = ['batch.size', 'message.max.bytes'].flatMap((name) => ['-X', `${name}=${20 * MiB}`]);
  const whole = ['-X', `batch.num.messages=${lines.length}`, '-X', 'linger.ms=2000', ...sizes];
  const writing = promisify(execFile)('kcat', ['-P', '-b', brokers.join(','), '-t', topic, '-z', codec, ...whole]);
  writing.child.stdin?.end(`${lines.join('\n')}\n`);
  await writing;
}

describe.concurrent('what is unpacked at once', () => {
  test.for(['gzip', 'snappy', 'lz4', 'zstd'])('one large %s batch comes 1 MiB at a time', async (codec, context) => {
    const { topic, read, hasReadAll } = await openTopic(context);
    const lines = events(400);
    // The topic takes 1 MiB, so the batch is stored only if it is compressed.
    await kcat(topic, codec, lines);
    const reader = read();
    await context.expect.poll(hasReadAll).toBe(true);
    context.expect(hashOf(reader.values())).toBe(hashOf(lines));
    context.expect(Math.max(...reader.batches.map(bytesOf))).toBeLessThanOrEqual(MiB + eventBytes);
  });

  test('all subscriptions together hold 8 MiB, and one that fails holds nothing', async (context) => {
    const { topic, producer, read } = await openTopic(context, {}, 4);
    const { expect } = context;
    const messages = events(400).map((value, index) => ({ value, partition: index % 4 }));
    await (await producer()).send({ topic, messages, compression: kafkajs.CompressionTypes.GZIP });
    const failing = Array.from({ length: 9 }, () => vi.fn().mockRejectedValue(new Error('the store is away')));
    for (const [index, onBatch] of failing.entries()) read({ group: `${topic}-failing-${index}`, onBatch });
    await expect.poll(() => failing.every(({ mock }) => mock.calls.length > 1)).toBe(true);

    let [held, mostHeld, taken, letGo] = [0, 0, 0, () => {}];
    const gate = new Promise<void>((resolve) => {
      letGo = resolve;
    });
    const onBatch = async (batch: IncomingMessage[]) => {
      held += bytesOf(batch);
      mostHeld = Math.max(mostHeld, held);
      await gate;
      held -= bytesOf(batch);
      taken += batch.length;
    };
    for (let index = 0; index < 12; index++) read({ group: `${topic}-${index}`, onBatch });
    await expect
      .poll(() => held)
      .toBeGreaterThanOrEqual(8 * MiB - 8 * eventBytes)
      .finally(letGo);
    await expect.poll(() => taken).toBe(12 * messages.length);
    expect(mostHeld).toBeLessThanOrEqual(8 * (MiB + eventBytes));
  });

  test('a huge message is cut, stays too large to be used, and holds up no other', async (context) => {
    const { topic, producer, read } = await openTopic(context);
    const huge = 'x'.repeat(8 * MiB);
    const messages = [
      { value: huge },
      { key: huge, value: '1', partition: 0 },
      { value: '2', headers: { huge } },
      { value: 'next' },
    ];
    await (await producer()).send({ topic, messages, compression: kafkajs.CompressionTypes.GZIP });
    const reader = read();
    await context.expect.poll(() => reader.values().at(-1)?.slice(0, 9)).toBe('next');
    const isCut = (value: string | null) =>
      value !== null && value.length > limits.messageBytes && value.length < 4 * MiB;
    context.expect(reader.values().map(isCut)).toEqual([true, true, true, false]);
  });
});

test('at most 8 batches are partly unpacked, and stalled subscriptions hold up no other', async (context) => {
  const { topic, read } = await openTopic(context);
  const lines = events(400);
  await kcat(topic, 'zstd', lines);
  const unpackZstd = codecs[kafkajs.CompressionTypes.ZSTD];
  let [open, mostOpen, stalled, taken, letGo] = [0, 0, 0, 0, () => {}];
  const counting = vi.spyOn(codecs, kafkajs.CompressionTypes.ZSTD).mockImplementation(async function* (packed) {
    mostOpen = Math.max(mostOpen, ++open);
    try {
      yield* unpackZstd?.(packed) ?? [];
    } finally {
      open--;
    }
  });
  const gate = new Promise<void>((resolve) => {
    letGo = resolve;
  });
  context.onTestFinished(() => {
    letGo();
    counting.mockRestore();
  });
  const stall = () => {
    stalled++;
    return gate;
  };
  for (let index = 0; index < 7; index++) read({ group: `${topic}-stalled-${index}`, onBatch: stall });
  await context.expect.poll(() => stalled).toBe(7);
  const onBatch = async (batch: IncomingMessage[]) => {
    taken += batch.length;
  };
  for (let index = 0; index < 4; index++) read({ group: `${topic}-${index}`, onBatch });
  await context.expect.poll(() => taken).toBe(4 * lines.length);
  context.expect(mostOpen).toBe(8);
});
