import { createRequire } from 'node:module';
import { expect, onTestFinished, test } from 'vitest';
import { createLogger } from '../../../../shared/base/logging/logger.js';
import { readTopicEnds } from '../../../../shared/core/jobs/event-start.js';
import { BusError, NotAuthorizedError } from '../../../../shared/platform/bus/bus.js';
import { Link } from '../../../../shared/platform/bus/kafka/link.js';

const { createErrorFromCode } = createRequire(import.meta.url)('kafkajs/src/protocol/error.js');
const codes = { invalidTopic: 17, topicDenied: 29, groupDenied: 30, clusterDenied: 31 };

function failWith(code: number, action = 'read'): Promise<never> {
  const link = new Link({ brokers: ['127.0.0.1:1'], topicPrefix: 'belfry', partitions: 1 }, createLogger('silent'));
  onTestFinished(() => link.close());
  return link.call(action, () => Promise.reject(createErrorFromCode(code)));
}

test.each(['topicDenied', 'groupDenied', 'clusterDenied'] as const)('%s is a NotAuthorizedError', async (name) => {
  await expect(failWith(codes[name])).rejects.toBeInstanceOf(NotAuthorizedError);
});

test("an event job is refused by the error's type, whatever its words", async () => {
  const read = (code: number) =>
    readTopicEnds({ positions: () => failWith(code, 'read "not authorized"') }, { event: { topic: 'orders' } });
  await expect(read(codes.topicDenied)).rejects.toMatchObject({ code: 'invalid' });
  await expect(read(codes.invalidTopic)).rejects.toBeInstanceOf(BusError);
});
