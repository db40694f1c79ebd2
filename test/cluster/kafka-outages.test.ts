import { randomUUID } from 'node:crypto';
import { pino } from 'pino';
import { describe, type TestContext, test } from 'vitest';
import type { Bus, SubscribeOptions } from '../../shared/platform/bus/bus.js';
import { KafkaBus } from '../../shared/platform/bus/kafka/kafka-bus.js';
import { sessionTimeoutMs } from '../../shared/platform/bus/kafka/membership.js';
import { stackSetting } from '../support/mode.js';
import { TcpProxy } from '../support/proxy.js';

/** Two buses on one topic: `bus` goes through the proxy, and `direct` does not. */
async function setUp({ onTestFinished }: TestContext) {
  const broker = stackSetting('BELFRY_KAFKA_BROKERS');
  const proxy = await TcpProxy.startForKafka(broker);
  const topicPrefix = `outage-${randomUUID()}`;
  const [topic, group] = [`${topicPrefix}.news`, `${topicPrefix}.readers`];
  const logged: string[] = [];
  const log = pino({}, { write: (line) => logged.push(JSON.parse(line).msg) });
  const open = (...brokers: string[]) => new KafkaBus({ brokers, topicPrefix, partitions: 1 }, log);
  const [bus, direct] = [open(proxy.address), open(broker)];
  onTestFinished(async () => {
    await Promise.all([bus.close(), direct.close()]);
    await proxy.close();
  });

  const send = (through: Bus, value: string) => through.publish([{ topic, value }]);
  const hasReadAll = async () => direct.hasRead(group, topic, await direct.positions(topic));
  const read = (through: Bus, onBatch?: SubscribeOptions['onBatch']) => {
    const values: string[] = [];
    const record: SubscribeOptions['onBatch'] = async (messages) => {
      values.push(...messages.map(({ value }) => String(value)));
      await onBatch?.(messages);
    };
    through.subscribe({ topic, group, from: 'earliest', onBatch: record });
    return () => values;
  };
  const oneOutage = ['is failing; will keep trying', 'works again'].map((end) => `Kafka ${end}`);
  return { proxy, broker, open, bus, direct, topic, group, logged, oneOutage, send, read, hasReadAll };
}

describe.concurrent.each(['cut', 'freeze'] as const)('when connections %s', (fail) => {
  test('every call rejects, naming the broker, and works again afterwards', async (context) => {
    const { proxy, bus, topic, group, send } = await setUp(context);
    const { expect } = context;
    const queries = () => [bus.ping(), bus.createTopics([topic]), bus.positions(topic), bus.hasRead(group, topic, {})];
    await Promise.all([send(bus, 'a'), ...queries()]);
    proxy[fail]();
    await Promise.all([
      expect(send(bus, 'b')).rejects.toThrow(`Cannot publish to ${topic}`),
      ...queries().map((call) => expect(call).rejects.toThrow(`Kafka at ${proxy.address}`)),
    ]);
    proxy.restore();
    await Promise.all([send(bus, 'c'), ...queries()]);
  });

  test('a call gets past connections that died while idle', async (context) => {
    const { proxy, bus, topic, send } = await setUp(context);
    await Promise.all([send(bus, 'a'), bus.ping()]);
    proxy[fail]();
    proxy.restore();
    await Promise.all([send(bus, 'b'), bus.ping()]);
    context.expect(await bus.positions(topic)).toEqual({ 0: '2' });
  });

  test('a subscription resumes unaided, and logs the outage once', async (context) => {
    const { proxy, bus, direct, logged, oneOutage, send, read, hasReadAll } = await setUp(context);
    const { expect } = context;
    const values = read(bus);
    await send(direct, 'before');
    await expect.poll(hasReadAll).toBe(true);
    proxy[fail]();
    await send(direct, 'during');
    await expect.poll(() => logged).not.toEqual([]);
    const { attempts } = proxy;
    await expect.poll(() => proxy.attempts).toBeGreaterThan(attempts + 2);
    proxy.restore();
    await expect.poll(values).toEqual(['before', 'during']);
    await expect.poll(() => logged).toEqual(oneOutage);
  });

  test('a subscription made during the outage starts after it', async (context) => {
    const { proxy, bus, direct, logged, send, read } = await setUp(context);
    proxy[fail]();
    const values = read(bus);
    await send(direct, 'a');
    await context.expect.poll(() => logged).not.toEqual([]);
    proxy.restore();
    await context.expect.poll(values).toEqual(['a']);
  });

  test('a batch whose commit was lost goes to another member', async (context) => {
    const { proxy, bus, direct, send, read } = await setUp(context);
    const first = read(bus, async () => proxy[fail]());
    await send(direct, 'a');
    await context.expect.poll(first).toEqual(['a']);
    await context.expect.poll(read(direct)).toEqual(['a']);
  });

  test('closing ends the calls in flight and leaves no connection', async (context) => {
    const { proxy, bus, send, read } = await setUp(context);
    const { expect } = context;
    const values = read(bus);
    await Promise.all([send(bus, 'a'), bus.ping()]);
    await expect.poll(values).toEqual(['a']);
    proxy[fail]();
    read(bus);
    await Promise.all([expect(send(bus, 'b')).rejects.toThrow(), expect(bus.ping()).rejects.toThrow(), bus.close()]);
    await expect.poll(() => proxy.openConnections).toBe(0);
  });

  test('the other brokers of the list are tried', async (context) => {
    const { proxy, broker, open, send, read } = await setUp(context);
    proxy[fail]();
    const bus = open(proxy.address, broker);
    context.onTestFinished(() => bus.close());
    const values = read(bus);
    await Promise.all([send(bus, 'a'), bus.ping()]);
    await context.expect.poll(values).toEqual(['a']);
  });
});

test.concurrent('a handler slower than the session timeout keeps its partition', async (context) => {
  const { bus, logged, send, read, hasReadAll } = await setUp(context);
  const values = read(bus, () => new Promise((resolve) => setTimeout(resolve, sessionTimeoutMs + 3000)));
  await send(bus, 'slow');
  await context.expect.poll(hasReadAll).toBe(true);
  context.expect(values()).toEqual(['slow']);
  context.expect(logged).toEqual([]);
});
