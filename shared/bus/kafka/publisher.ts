import { type Message, Partitioners, type PartitionMetadata } from 'kafkajs';
import type { KafkaSettings, OutgoingMessage } from '../bus.js';
import type { Brokers } from './brokers.js';
import { requestTimeoutMs } from './client.js';
import { refusalOf } from './errors.js';
import type { Link } from './link.js';
import { TopicOffsetReader } from './offsets.js';
import { SendQueue } from './send-queue.js';
import { openTopic } from './topics.js';

// How long added partitions can go unused.
const layoutLifeMs = 30_000;
const allReplicas = -1;

/** Sends messages, each topic's apart, so that a topic which fails holds up no other. */
export class Publisher {
  private readonly queues = new Map<string, SendQueue>();
  private readonly layouts = new Map<string, { partitions: PartitionMetadata[]; expiresAt: number }>();
  private readonly proven = new Set<string>();
  // Places a key where the Java client does.
  private readonly partitioner = Partitioners.DefaultPartitioner();

  constructor(
    private readonly link: Link,
    private readonly settings: KafkaSettings,
  ) {}

  async publish(messages: OutgoingMessage[]): Promise<void> {
    const byTopic = new Map<string, OutgoingMessage[]>();
    for (const message of messages) append(byTopic, message.topic, message);
    await Promise.all([...byTopic].map(([topic, share]) => this.queueOf(topic).push(share)));
  }

  private queueOf(topic: string): SendQueue {
    const queue = this.queues.get(topic) ?? new SendQueue(topic, (messages) => this.send(topic, messages));
    this.queues.set(topic, queue);
    return queue;
  }

  private send(topic: string, messages: OutgoingMessage[]): Promise<void> {
    const unsent = new Set<Message>(messages.map((message) => ({ ...message })));
    return this.link.call(`publish to ${topic}`, async (brokers) => {
      try {
        await this.produce(brokers, topic, unsent);
      } catch (error) {
        if (refusalOf(error)?.type !== 'MESSAGE_TOO_LARGE') this.layouts.delete(topic);
        throw error;
      }
    });
  }

  /** Takes out of `unsent` what a leader has acknowledged, so that another's failure does not repeat it. */
  private async produce(brokers: Brokers, topic: string, unsent: Set<Message>): Promise<void> {
    const partitionMetadata = await this.layoutOf(brokers, topic);
    const byPartition = new Map<number, Message[]>();
    for (const message of unsent) {
      append(byPartition, this.partitioner({ topic, partitionMetadata, message }), message);
    }
    const used = partitionMetadata.filter(({ partitionId }) => byPartition.has(partitionId));
    await brokers.askLeaders(topic, used, async (leader, share) => {
      const partitions = share.map((partition) => ({ partition, messages: byPartition.get(partition) ?? [] }));
      await leader.produce({ acks: allReplicas, timeout: requestTimeoutMs, topicData: [{ topic, partitions }] });
      for (const message of partitions.flatMap(({ messages }) => messages)) unsent.delete(message);
    });
  }

  private async layoutOf(brokers: Brokers, topic: string): Promise<PartitionMetadata[]> {
    const known = this.layouts.get(topic);
    if (known && known.expiresAt > performance.now()) return known.partitions;
    const partitions = await openTopic(brokers, topic, this.settings);
    // The partitions of a new topic come up one by one, and kafkajs does not say which took a half-refused request.
    // Sending all of it again would repeat messages, so a topic's first send waits until every leader answers.
    if (!this.proven.has(topic)) await (await TopicOffsetReader.open(brokers, topic)).positions();
    this.proven.add(topic);
    this.layouts.set(topic, { partitions, expiresAt: performance.now() + layoutLifeMs });
    return partitions;
  }
}

function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}
