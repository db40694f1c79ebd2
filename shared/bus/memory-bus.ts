import type { Logger } from '../logging/logger.js';
import { Outage } from '../logging/outage.js';
import type { Bus, OutgoingMessage, Positions, SubscribeOptions, Subscription } from './bus.js';
import { MemoryGroup } from './memory-group.js';
import { MemoryTopic } from './memory-topic.js';

interface Channel {
  topic: MemoryTopic;
  groups: Map<string, MemoryGroup>;
}

function liveGroups({ groups }: Channel): MemoryGroup[] {
  return [...groups.values()].filter(({ isLive }) => isLive);
}

function trim(channel: Channel): void {
  channel.topic.trim(Math.min(channel.topic.end, ...liveGroups(channel).map(({ position }) => position)));
}

/**
 * The bus of embedded mode. It stores nothing durably, so a publish resolves only once the current subscribers have
 * committed. A subscriber must therefore not wait, inside `onBatch`, for a publish to its own topic.
 */
export class MemoryBus implements Bus {
  private readonly channels = new Map<string, Channel>();
  // Offsets are stored as positions and keys, so they must keep rising across restarts.
  private readonly firstOffset = Date.now() * 1000;
  private closed = false;

  constructor(private readonly log: Logger) {}

  async createTopics(topics: string[]): Promise<void> {
    this.requireOpen();
    for (const name of topics) this.channel(name);
  }

  async publish(messages: OutgoingMessage[]): Promise<void> {
    this.requireOpen();
    const touched = new Set<Channel>();
    for (const message of messages) {
      const channel = this.channel(message.topic);
      channel.topic.append(message);
      touched.add(channel);
    }
    for (const channel of touched) trim(channel);
    await Promise.all([...touched].flatMap(liveGroups).map((group) => group.catchUp()));
  }

  subscribe({ topic: name, group: groupName, from, onBatch }: SubscribeOptions): Subscription {
    if (this.closed) return { close: async () => {} };
    const channel = this.channel(name);
    const { topic, groups } = channel;
    let group = groups.get(groupName);
    if (!group) {
      const start = from === 'earliest' ? 0 : from === 'latest' ? topic.end : Number(from[0] ?? 0);
      const outage = new Outage(this.log, `Handling messages of ${name}`);
      group = new MemoryGroup(topic, topic.clamp(start), outage, () => trim(channel));
      groups.set(groupName, group);
    }
    return group.join(onBatch);
  }

  async positions(name: string, since?: number): Promise<Positions> {
    this.requireOpen();
    const topic = this.channels.get(name)?.topic;
    if (!topic) return {};
    return { 0: String(since === undefined ? topic.end : topic.firstOffsetSince(since)) };
  }

  async hasRead(group: string, name: string, positions: Positions): Promise<boolean> {
    this.requireOpen();
    const channel = this.channels.get(name);
    if (!channel) return true;
    const { topic, groups } = channel;
    return (groups.get(group)?.position ?? topic.start) >= topic.clamp(Number(positions[0] ?? 0));
  }

  async countUnread(group: string, name: string): Promise<number> {
    this.requireOpen();
    const channel = this.channels.get(name);
    return channel ? channel.topic.end - (channel.groups.get(group)?.position ?? channel.topic.start) : 0;
  }

  async ping(): Promise<void> {
    this.requireOpen();
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.channels.values()].flatMap(liveGroups).map((group) => group.close()));
  }

  private requireOpen(): void {
    if (this.closed) throw new Error('The bus is closed');
  }

  private channel(name: string): Channel {
    const channel = this.channels.get(name) ?? { topic: new MemoryTopic(this.firstOffset), groups: new Map() };
    this.channels.set(name, channel);
    return channel;
  }
}
