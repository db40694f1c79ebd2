import { expect, test } from 'vitest';
import { originalParts, RequestQueue, sharedParts } from '../../../support/kafkajs-parts.js';

test("Belfry's Kafka client leaves kafkajs as it is for the program's other clients", async () => {
  await import('../../../../index.js');
  const { createLogger } = await import('../../../../shared/base/logging/logger.js');
  const { Client } = await import('../../../../shared/platform/bus/kafka/client.js');
  const client = new Client({ brokers: ['127.0.0.1:1'], topicPrefix: 'belfry', partitions: 1 }, createLogger('silent'));
  // Makes the connections, and opens none.
  const { pool } = await client.newConsumer({ groupId: 'unused' }).cluster.connectionPoolBuilder.build();
  expect(pool[0].requestQueue.sendSocketRequest).not.toBe(RequestQueue.prototype.sendSocketRequest);
  expect(sharedParts()).toEqual(originalParts);
});
