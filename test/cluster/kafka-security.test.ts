import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { certificatePath } from '../../scripts/stack/certificate.js';
import { account, host, ports } from '../../scripts/stack/layout.js';
import type { KafkaSettings } from '../../shared/platform/bus/bus.js';
import { KafkaBus } from '../../shared/platform/bus/kafka/kafka-bus.js';

const mechanisms = ['plain', 'scram-sha-256', 'scram-sha-512'] as const;

function openBus(overrides: Partial<KafkaSettings>) {
  const settings: KafkaSettings = {
    brokers: [`${host}:${ports.kafkaSecure}`],
    topicPrefix: `secure-${randomUUID()}`,
    partitions: 1,
    tls: { ca: readFileSync(certificatePath, 'utf8') },
    sasl: { mechanism: 'plain', ...account },
    ...overrides,
  };
  const logged: string[] = [];
  const bus = new KafkaBus(settings, pino({ level: 'trace' }, { write: (line) => logged.push(line) }));
  onTestFinished(() => bus.close());
  return { bus, logged, topic: `${settings.topicPrefix}.news` };
}

test.each(mechanisms)('messages pass over TLS with %s', async (mechanism) => {
  const { bus, topic } = openBus({ sasl: { mechanism, ...account } });
  const values: string[] = [];
  bus.subscribe({ topic, group: topic, from: {}, onBatch: async ([first]) => void values.push(String(first?.value)) });
  await bus.publish([{ topic, value: 'a' }]);
  await expect.poll(() => values).toEqual(['a']);
});

test.each(mechanisms)('a wrong password for %s is reported, and never repeated', async (mechanism) => {
  const password = randomUUID();
  const { bus, logged } = openBus({ sasl: { mechanism, username: account.username, password } });
  const error = await bus.ping().then(String, String);
  expect(error).toMatch(/authentication failed/i);
  expect([error, ...logged].join()).not.toContain(password);
});

test('a certificate from an unknown authority is refused', async () => {
  await expect(openBus({ tls: {} }).bus.ping()).rejects.toThrow(/self.signed certificate/);
});

test.each(['tls', 'sasl'])('a ping fails when %s is needed and not set', async (setting) => {
  await expect(openBus({ [setting]: undefined }).bus.ping()).rejects.toThrow('Cannot reach a broker');
});
