import type { PartitionMetadata } from 'kafkajs';
import { type KafkaSettings, MissingTopicError } from '../bus.js';
import type { Brokers } from './brokers.js';
import { requestTimeoutMs } from './client.js';
import { refusalOf } from './errors.js';

const usualReplicas = 3;
const clusterDefault = -1;

/** Empty for a missing topic. */
export async function partitionsIfAny(brokers: Brokers, topic: string): Promise<PartitionMetadata[]> {
  try {
    return await brokers.partitions(topic);
  } catch (error) {
    if (refusalOf(error)?.type === 'UNKNOWN_TOPIC_OR_PARTITION') return [];
    throw error;
  }
}

/** With the replicas that are set, or else with the cluster's default, raised to three as far as it has brokers. */
async function createTopic(
  brokers: Brokers,
  topic: string,
  { partitions, replication }: KafkaSettings,
): Promise<unknown> {
  const create = (replicationFactor: number, validateOnly = false): Promise<unknown> => {
    const topics = [{ topic, numPartitions: partitions, replicationFactor }];
    return brokers.askController((broker) => broker.createTopics({ topics, validateOnly, timeout: requestTimeoutMs }));
  };
  if (replication) return create(replication);
  // Refused while there are too few brokers for the default, even if this account may not see what that is.
  await create(clusterDefault, true);
  // Only the controller knows how many brokers there are: metadata leaves out those that are down.
  for (let replicas = Math.max(usualReplicas, (await brokers.defaultReplication(topic)) ?? 0); ; replicas--) {
    try {
      return await create(replicas);
    } catch (error) {
      if (replicas === 1 || refusalOf(error)?.type !== 'INVALID_REPLICATION_FACTOR') throw error;
    }
  }
}

/** Looks first, so that an account which may not create topics can use those made for it. */
export async function ensureTopic(
  brokers: Brokers,
  topic: string,
  settings: KafkaSettings,
): Promise<PartitionMetadata[]> {
  const partitions = await partitionsIfAny(brokers, topic);
  if (partitions.length > 0) return partitions;
  try {
    await createTopic(brokers, topic, settings);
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
