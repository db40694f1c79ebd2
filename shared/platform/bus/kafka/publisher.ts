import { Partitioners, type PartitionMetadata } from 'kafkajs';
import type { KafkaSettings, OutgoingMessage } from '../bus.js';
import type { Brokers } from './brokers.js';
import { requestTimeoutMs } from './client.js';
import { refusalOf } from './errors.js';
import type { Link } from './link.js';
import { encodeProduce } from './produce.js';
import { readingWith } from './responses.js';
import { SendQueue } from './send-queue.js';
import { openTopic } from './topics.js';

// How long added partitions can go unused.
const layoutLifeMs = 30_000;
const allReplicas = -1;

/** Each message with what to call once it is sent. */
type Unsent = Map<OutgoingMessage, () => void>;

interface ProduceAnswer {
  topics: { partitions: { partition: number; errorCode: number }[] }[];
}

/**
 * Sends each topic's messages on connections of its own, so that a topic which fails disturbs no other. A broker answers
 * a connection's requests in turn, a send waits for the replicas, and a link that fails drops all that it has in flight.
 */
export class Publisher {
  private readonly queues = new Map<string, SendQueue>();
  private readonly links: Link[] = [];
  private readonly layouts = new Map<string, { partitions: PartitionMetadata[]; expiresAt: number }>();
  // Places a key where the Java client does.
  private readonly partitioner = Partitioners.DefaultPartitioner();

  constructor(
    private readonly newLink: () => Link,
    private readonly settings: KafkaSettings,
  ) {}

  async publish(messages: OutgoingMessage[], onSent: (message: OutgoingMessage) => void): Promise<void> {
    const byTopic = new Map<string, OutgoingMessage[]>();
    for (const message of messages) append(byTopic, message.topic, message);
    await Promise.all([...byTopic].map(async ([topic, share]) => this.queueOf(topic).push(share, onSent)));
  }

  close(): void {
    for (const link of this.links) link.close();
  }

  private queueOf(topic: string): SendQueue {
    const known = this.queues.get(topic);
    if (known) return known;
    const link = this.newLink();
    const queue = new SendQueue(topic, (messages, onSent) => this.send(link, topic, messages, onSent));
    this.links.push(link);
    this.queues.set(topic, queue);
    return queue;
  }

  private send(link: Link, topic: string, messages: OutgoingMessage[], onSent: (index: number) => void): Promise<void> {
    const unsent: Unsent = new Map(messages.map((message, index) => [{ ...message }, () => onSent(index)]));
    return link.call(`publish to ${topic}`, async (brokers) => {
      try {
        await this.produce(brokers, topic, unsent);
      } catch (error) {
        if (refusalOf(error)?.type !== 'MESSAGE_TOO_LARGE') this.layouts.delete(topic);
        throw error;
      }
    });
  }

  /** Takes out of `unsent` what a partition has acknowledged, so that another's failure does not repeat it. */
  private async produce(brokers: Brokers, topic: string, unsent: Unsent): Promise<void> {
    const partitionMetadata = await this.layoutOf(brokers, topic);
    const byPartition = new Map<number, OutgoingMessage[]>();
    let last: { key?: string | undefined; partition: number } = { partition: 0 };
    for (const message of unsent.keys()) {
      // Neighbours mostly share a key.
      if (!message.key || message.key !== last.key) {
        last = { key: message.key, partition: this.partitioner({ topic, partitionMetadata, message }) };
      }
      append(byPartition, last.partition, message);
    }
    const used = partitionMetadata.filter(({ partitionId }) => byPartition.has(partitionId));
    const acknowledge = ({ topics }: ProduceAnswer): void => {
      const taken = topics.flatMap(({ partitions }) => partitions).filter(({ errorCode }) => errorCode === 0);
      for (const message of taken.flatMap(({ partition }) => byPartition.get(partition) ?? [])) {
        unsent.get(message)?.();
        unsent.delete(message);
      }
    };
    await brokers.askLeaders(topic, used, async (leader, share) => {
      const partitions = share.map((partition) => ({ partition, messages: byPartition.get(partition) ?? [] }));
      const request = { acks: allReplicas, timeout: requestTimeoutMs, topic, partitions };
      const acknowledging = readingWith(
        leader,
        (usual) => ({
          parse(answer) {
            acknowledge(answer as ProduceAnswer);
            return usual.parse(answer);
          },
        }),
        (version) => (version < 3 ? undefined : encodeProduce(request)),
      );
      await acknowledging.produce({ ...request, topicData: [{ topic, partitions }] });
    });
  }

  private async layoutOf(brokers: Brokers, topic: string): Promise<PartitionMetadata[]> {
    const known = this.layouts.get(topic);
    if (known && known.expiresAt > performance.now()) return known.partitions;
    const partitions = await openTopic(brokers, topic, this.settings);
    this.layouts.set(topic, { partitions, expiresAt: performance.now() + layoutLifeMs });
    return partitions;
  }
}

function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}
