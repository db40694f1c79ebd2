import { randomUUID } from 'node:crypto';
import kafkajs, { type Producer, type ProducerConfig } from 'kafkajs';
import { pino } from 'pino';
import type { TestContext } from 'vitest';
import type { IncomingMessage, SubscribeOptions } from '../../shared/platform/bus/bus.js';
import { KafkaBus } from '../../shared/platform/bus/kafka/kafka-bus.js';
import { stackSetting } from '../support/mode.js';

export const brokers = stackSetting('BELFRY_KAFKA_BROKERS').split(',');
const kafka = new kafkajs.Kafka({
  brokers,
  logLevel: kafkajs.logLevel.NOTHING,
  retry: { retries: 40, initialRetryTime: 30, maxRetryTime: 500 },
});

/** A new topic with these settings, a bus that reads it, and other people's clients to write it. */
export async function openTopic(
  { onTestFinished }: TestContext,
  config: Record<string, string> = {},
  numPartitions = 1,
) {
  const topicPrefix = `log-${randomUUID()}`;
  const [topic, group] = [`${topicPrefix}.news`, `${topicPrefix}.readers`];
  const bus = new KafkaBus({ brokers, topicPrefix, partitions: 1 }, pino({ level: 'silent' }));
  const admin = kafka.admin();
  await admin.connect();
  onTestFinished(async () => void (await Promise.all([bus.close(), admin.disconnect()])));
  const configEntries = Object.entries(config).map(([name, value]) => ({ name, value }));
  await admin.createTopics({ topics: [{ topic, configEntries, numPartitions }], waitForLeaders: false });
  // Waits until the topic has its leaders.
  await bus.createTopics([topic]);
  await bus.positions(topic);

  const producer = async (options: ProducerConfig = {}): Promise<Producer> => {
    const opened = kafka.producer({ maxInFlightRequests: 1, ...options });
    await opened.connect();
    onTestFinished(() => opened.disconnect());
    return opened;
  };
  const read = (options: Partial<SubscribeOptions> = {}) => {
    const batches: IncomingMessage[][] = [];
    const onBatch = async (batch: IncomingMessage[]) => void batches.push(batch);
    const { close } = bus.subscribe({ topic, group, from: 'earliest', onBatch, ...options });
    return { batches, close, values: () => batches.flat().map(({ value }) => value && String(value)) };
  };
  const hasReadAll = async (name = group) => bus.hasRead(name, topic, await bus.positions(topic));
  return { bus, admin, topic, group, producer, read, hasReadAll };
}
