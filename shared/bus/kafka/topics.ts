import type { PartitionMetadata } from 'kafkajs';
import { type KafkaSettings, MissingTopicError } from '../bus.js';
import type { Brokers } from './brokers.js';
import { requestTimeoutMs } from './client.js';
import { refusalOf } from './errors.js';

/** Empty for a missing topic. */
export async function partitionsIfAny(brokers: Brokers, topic: string): Promise<PartitionMetadata[]> {
  try {
    return await brokers.partitions(topic);
  } catch (error) {
    if (refusalOf(error)?.type === 'UNKNOWN_TOPIC_OR_PARTITION') return [];
    throw error;
  }
}

/** Looks first, so that an account which may not create topics can use those made for it. */
export async function ensureTopic(
  brokers: Brokers,
  topic: string,
  { partitions: numPartitions, replication: replicationFactor = -1 }: KafkaSettings,
): Promise<PartitionMetadata[]> {
  const partitions = await partitionsIfAny(brokers, topic);
  if (partitions.length > 0) return partitions;
  const request = { topics: [{ topic, numPartitions, replicationFactor }], timeout: requestTimeoutMs };
  try {
    await brokers.askController((broker) => broker.createTopics(request));
  } catch (error) {
    if (refusalOf(error)?.type !== 'TOPIC_ALREADY_EXISTS') throw error;
  }
  // Rejects, and so the call is tried again, until the brokers have heard of the topic.
  return brokers.partitions(topic);
}

/** Creates a missing topic only if it is Belfry's own: a user's needs the settings that its owner chooses. */
export async function openTopic(
  brokers: Brokers,
  topic: string,
  settings: KafkaSettings,
): Promise<PartitionMetadata[]> {
  if (topic.startsWith(`${settings.topicPrefix}.`)) return ensureTopic(brokers, topic, settings);
  const partitions = await partitionsIfAny(brokers, topic);
  if (partitions.length > 0) return partitions;
  throw new MissingTopicError(
    `the topic does not exist, and Belfry creates only those under "${settings.topicPrefix}."`,
  );
}
