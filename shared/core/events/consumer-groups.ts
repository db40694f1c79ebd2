import { hashOf } from '../../base/hash.js';
import type { Runtime } from '../../platform/runtime/runtime.js';

export function commandGroup({ settings, topics }: Runtime, topic: string): string {
  return `${settings.topicPrefix}.scheduler${topic.slice(topics.commands.length)}`;
}

/** The one group that reads a topic for all its jobs. */
export function eventGroup({ settings }: Runtime, topic: string): string {
  const group = `${settings.topicPrefix}.events.${topic}`;
  return group.length <= 200 ? group : `${settings.topicPrefix}.events.${hashOf(topic)}`;
}
