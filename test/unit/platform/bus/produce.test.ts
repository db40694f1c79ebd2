import { createRequire } from 'node:module';
import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { encodeProduce } from '../../../../shared/platform/bus/kafka/produce.js';

const ofKafkajs = createRequire(import.meta.url)('kafkajs/src/protocol/requests/produce/v3/request.js');

// Around the lengths at which a varint grows.
const text = fc.oneof(
  fc.string({ unit: 'grapheme' }),
  fc.constantFrom(63, 64, 8191, 8192, 2 ** 20).map((length) => 'x'.repeat(length)),
);
const message = fc.record(
  { key: text, value: text, headers: fc.dictionary(fc.constantFrom('a', 'content-type', '名'), fc.string()) },
  { requiredKeys: ['value'] },
);

it('writes the bytes that kafkajs would', async () => {
  vi.spyOn(Date, 'now').mockReturnValue(1_800_000_000_000);
  const property = fc.asyncProperty(fc.array(message, { minLength: 1, maxLength: 3 }), async (some) => {
    const many = Array.from({ length: 70 }, () => ({ value: '' }));
    const partitions = [some, many].map((messages, partition) => ({ partition, messages }));
    const request = { acks: -1, timeout: 1000, topic: 't', partitions };
    const expected = await ofKafkajs({
      ...request,
      producerEpoch: -1,
      topicData: [{ topic: 't', partitions: partitions.map((each) => ({ ...each, firstSequence: -1 })) }],
    }).encode();
    expect(encodeProduce(request).buffer.equals(expected.buffer)).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});
