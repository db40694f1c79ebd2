import type { Broker, Cluster, DescribeConfigResponse, PartitionMetadata, TopicOffsets } from 'kafkajs';
import type { Client } from './client.js';
import { refusalOf } from './errors.js';
import { readingWith } from './responses.js';

/** With the requests that kafkajs implements but leaves out of its types. */
export interface FullBroker extends Broker {
  createTopics(request: {
    topics: { topic: string; numPartitions: number; replicationFactor: number }[];
    timeout: number;
    validateOnly: boolean;
  }): Promise<unknown>;
  describeConfigs(request: {
    resources: { type: number; name: string; configNames: string[] }[];
  }): Promise<DescribeConfigResponse>;
  findGroupCoordinator(request: { groupId: string; coordinatorType: 0 }): Promise<{ coordinator: { nodeId: number } }>;
  leaveGroup(request: { groupId: string; memberId: string }): Promise<unknown>;
  listOffsets(request: {
    isolationLevel: 0;
    topics: { topic: string; partitions: { partition: number; timestamp: number }[] }[];
  }): Promise<{ responses: TopicOffsets[] }>;
}

const brokerResource = 4;

interface FullCluster extends Cluster {
  brokerPool: {
    findConnectedBroker(): Promise<FullBroker>;
    refreshMetadata(topics: string[]): Promise<void>;
  };
}

/**
 * Finds the broker to send a request to. The admin and the producer of kafkajs remember every topic they have seen and
 * ask about all of them together, so one deleted topic fails every later call. Here each call names its own topic.
 */
export class Brokers {
  private readonly cluster: FullCluster;

  constructor(readonly client: Client) {
    // This consumer is never started.
    this.cluster = client.newConsumer({ groupId: 'unused' }).cluster as FullCluster;
  }

  async any(): Promise<FullBroker> {
    await this.cluster.connect();
    return this.cluster.brokerPool.findConnectedBroker();
  }

  /** Under KRaft any broker passes a request on. Finding the controller costs the metadata of every topic. */
  async askController<T>(ask: (broker: FullBroker) => Promise<T>): Promise<T> {
    try {
      return await ask(await this.any());
    } catch (error) {
      if (refusalOf(error)?.type !== 'NOT_CONTROLLER') throw error;
      await this.cluster.refreshMetadata();
      return ask((await this.cluster.findControllerBroker()) as FullBroker);
    }
  }

  /** @param topic Any topic that exists: brokers' addresses come only with the metadata of some topic. */
  async byId(id: number, topic: string): Promise<FullBroker> {
    const nodeId = String(id);
    await this.cluster.connect();
    if (!this.cluster.getNodeIds().map(String).includes(nodeId)) await this.cluster.brokerPool.refreshMetadata([topic]);
    return (await this.cluster.findBroker({ nodeId })) as FullBroker;
  }

  async coordinator(group: string, topic: string): Promise<FullBroker> {
    const { coordinator } = await (await this.any()).findGroupCoordinator({ groupId: group, coordinatorType: 0 });
    return this.byId(coordinator.nodeId, topic);
  }

  /**
   * A broker's `default.replication.factor`. Undefined if the account may not see it.
   * @param topic It need not exist. Naming none would cost the metadata of every topic.
   */
  async defaultReplication(topic: string): Promise<number | undefined> {
    const ignoringErrors = readingWith(await this.any(), () => ({ parse: async (answer) => answer }));
    // A broker answers only for its own id, and its address does not tell which that is.
    const { brokers } = await ignoringErrors.metadata([topic]);
    const configNames = ['default.replication.factor'];
    const resources = brokers.map(({ nodeId }) => ({ type: brokerResource, name: String(nodeId), configNames }));
    const answer = await ignoringErrors.describeConfigs({ resources });
    const entries = answer.resources.flatMap(({ configEntries }) => configEntries);
    return Number(entries.find(({ configName }) => configNames.includes(configName))?.configValue) || undefined;
  }

  /** In order of their numbers. Rejects for a missing topic. */
  async partitions(topic: string): Promise<PartitionMetadata[]> {
    const { topicMetadata } = await (await this.any()).metadata([topic]);
    return topicMetadata.flatMap((entry) => entry.partitionMetadata).sort((a, b) => a.partitionId - b.partitionId);
  }

  /** Asks each leader of these partitions about its share. No request is left in flight when this rejects. */
  async askLeaders<T>(
    topic: string,
    partitions: PartitionMetadata[],
    ask: (leader: FullBroker, partitions: number[]) => Promise<T>,
  ): Promise<T[]> {
    const shares = new Map<number, number[]>();
    for (const { leader, partitionId } of partitions) shares.set(leader, [...(shares.get(leader) ?? []), partitionId]);
    const answers = [...shares].map(async ([leader, share]) => ask(await this.byId(leader, topic), share));
    await Promise.allSettled(answers);
    return Promise.all(answers);
  }
}
