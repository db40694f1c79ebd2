import type { z } from 'zod';
import { commandSchema, replySchema } from '../../schemas/command.js';
import { toJsonSchema } from '../../schemas/json-schema.js';
import { deadLetterSchema, lifecycleEventSchema, topicsUnder, triggerEventSchema } from '../../schemas/messages.js';

interface Channel {
  address: string;
  /** As Belfry sees it. */
  action: 'send' | 'receive';
  description: string;
  payload: z.ZodType;
  contentType?: string;
  parameters?: object;
}

const topics = topicsUnder('belfry');
const contentType = 'application/cloudevents+json';

const channels: Record<string, Channel> = {
  commands: {
    address: topics.commands,
    action: 'receive',
    description: "Commands. Key each message by its job, to keep that job's commands in order.",
    payload: commandSchema,
  },
  replies: { address: topics.replies, action: 'send', description: 'A reply to each command.', payload: replySchema },
  triggers: {
    address: topics.triggers('{queue}'),
    action: 'send',
    description: 'A run is ready. Anyone may listen, but only a claim gives the right to run it.',
    payload: triggerEventSchema,
    contentType,
    parameters: { queue: { description: "The job's queue." } },
  },
  runs: {
    address: topics.runs,
    action: 'send',
    description: 'A run has ended, or its outcome is unknown.',
    payload: lifecycleEventSchema,
    contentType,
  },
  deadLetters: {
    address: topics.deadLetters,
    action: 'send',
    description: 'A command or an event that could not be used.',
    payload: deadLetterSchema,
  },
};

export function asyncApiDocument(): object {
  const each = (describe: (channel: Channel, name: string) => object): object =>
    Object.fromEntries(Object.entries(channels).map(([name, channel]) => [name, describe(channel, name)]));
  return {
    asyncapi: '3.0.0',
    info: { title: 'Belfry', version: '1', description: 'Topic names start with BELFRY_TOPIC_PREFIX.' },
    defaultContentType: 'application/json',
    channels: each(({ action: _action, payload, contentType, ...channel }) => ({
      ...channel,
      messages: { message: { contentType, payload: toJsonSchema(payload) } },
    })),
    operations: each(({ action }, name) => ({ action, channel: { $ref: `#/channels/${name}` } })),
  };
}
