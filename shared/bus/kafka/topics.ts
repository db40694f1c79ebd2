import type { PartitionMetadata } from 'kafkajs';
import type { KafkaSettings } from '../bus.js';
import type { Brokers } from './brokers.js';
import { requestTimeoutMs } from './client.js';
import { refusalOf } from './errors.js';
import type { Link } from './link.js';

/** Empty for a missing topic. */
export async function partitionsIfAny(brokers: Brokers, topic: string): Promise<PartitionMetadata[]> {
  try {
    return await brokers.partitions(topic);
  } catch (error) {
    if (refusalOf(error)?.type === 'UNKNOWN_TOPIC_OR_PARTITION') return [];
    throw error;
  }
}

export class Topics {
  constructor(
    private readonly link: Link,
    private readonly settings: KafkaSettings,
  ) {}

  isOwn(topic: string): boolean {
    return topic.startsWith(`${this.settings.topicPrefix}.`);
  }

  exists(topic: string): Promise<boolean> {
    return this.link.call(`look up ${topic}`, async (brokers) => (await partitionsIfAny(brokers, topic)).length > 0);
  }

  /** Looks first, so that an account which may not create topics can use those made for it. */
  ensure(topic: string): Promise<void> {
    return this.link.call(`create ${topic}`, async (brokers) => {
      if ((await partitionsIfAny(brokers, topic)).length > 0) return;
      const { partitions: numPartitions, replication: replicationFactor = -1 } = this.settings;
      const controller = await brokers.controller();
      try {
        await controller.createTopics({
          topics: [{ topic, numPartitions, replicationFactor }],
          timeout: requestTimeoutMs,
        });
      } catch (error) {
        if (refusalOf(error)?.type !== 'TOPIC_ALREADY_EXISTS') throw error;
      }
      // Rejects, and so the call is tried again, until the brokers have heard of the topic.
      await brokers.partitions(topic);
    });
  }
}
