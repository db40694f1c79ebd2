import { Kafka, logLevel } from 'kafkajs';
import { expect, onTestFinished } from 'vitest';
import type { TestEnvironment } from '../../support/environment.js';
import { unhurried } from './kcat.js';

/**
 * Moves the one consumer group of a topic back to offset 0, as an operator would once its members have left. Answers a
 * function that waits until the group has read all of it again.
 */
export async function rewind(settings: TestEnvironment, topicName: string, groupName: string) {
  const { BELFRY_KAFKA_BROKERS: brokers = '', BELFRY_TOPIC_PREFIX: prefix } = settings;
  const admin = new Kafka({ brokers: brokers.split(','), logLevel: logLevel.NOTHING }).admin();
  await admin.connect();
  onTestFinished(() => admin.disconnect());
  const topic = `${prefix}.${topicName}`;
  const groups = (await admin.listGroups()).groups.filter((each) => each.groupId.startsWith(`${prefix}.${groupName}`));
  expect(groups).toHaveLength(1);
  const groupId = String(groups[0]?.groupId);

  const ends = await admin.fetchTopicOffsets(topic);
  const unread = async (): Promise<number> => {
    const [committed] = await admin.fetchOffsets({ groupId, topics: [topic] });
    const offsets = new Map(committed?.partitions.map(({ partition, offset }) => [partition, Number(offset)]));
    return ends.reduce(
      (sum, { partition, high }) => sum + Math.max(Number(high) - (offsets.get(partition) ?? 0), 0),
      0,
    );
  };
  const total = ends.reduce((sum, { high }) => sum + Number(high), 0);
  expect(total).toBeGreaterThan(0);

  const partitions = ends.map(({ partition }) => ({ partition, offset: '0' }));
  const reset = () => admin.setOffsets({ groupId, topic, partitions }).then(unread);
  await expect.poll(reset, unhurried).toBe(total);
  return () => expect.poll(unread, unhurried).toBe(0);
}
