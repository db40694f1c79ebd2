import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { pino } from 'pino';
import { describe, expect, type TestContext, test, vi } from 'vitest';
import { certificatePath } from '../../scripts/stack/certificate.js';
import { host, ports } from '../../scripts/stack/layout.js';
import { Client } from '../../sdk/node/client.js';
import { KafkaBus } from '../../shared/platform/bus/kafka/kafka-bus.js';
import { readKafkaSettings } from '../../shared/platform/runtime/kafka-settings.js';
import { readEnvironment } from '../../shared/platform/runtime/settings.js';
import { startHttpProxy } from '../support/http-proxy.js';

const brokers = [`${host}:${ports.kafkaSecure}`];
const secret = 'p@ss:w rd+';
const settingsFrom = (environment: Record<string, string>) => readKafkaSettings(readEnvironment(environment), brokers);

/** A token endpoint on loopback. Its tokens are unsigned, which the stack's broker accepts. */
async function setUp({ onTestFinished }: TestContext, overrides: Record<string, string> = {}, seconds = 3600) {
  const endpoint = { requests: 0, tokens: [] as string[], expiries: [] as number[], reply: '', status: 200 };
  const server = createServer(async (request, response) => {
    endpoint.requests++;
    const form = new URLSearchParams(await text(request));
    const isKnown = request.headers.authorization === `Basic ${btoa('belfry:p%40ss%3Aw%20rd%2B')}`;
    if (endpoint.reply) return void response.writeHead(endpoint.status).end(endpoint.reply);
    if (!isKnown || form.get('grant_type') !== 'client_credentials') {
      return void response.writeHead(401).end('{"error":"invalid_client"}');
    }
    const now = Date.now() / 1000;
    const parts = [{ alg: 'none' }, { sub: 'belfry', scope: form.get('scope'), iat: now - 1, exp: now + seconds }];
    const token = `${parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.`;
    endpoint.tokens.push(token);
    endpoint.expiries.push((now + seconds) * 1000);
    response.end(JSON.stringify({ access_token: token, token_type: 'Bearer', expires_in: seconds }));
  }).listen(0, host);
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const settings = settingsFrom({
    BELFRY_TOPIC_PREFIX: `oauth-${randomUUID()}`,
    BELFRY_KAFKA_PARTITIONS: '1',
    BELFRY_KAFKA_CA_FILE: certificatePath,
    BELFRY_KAFKA_SASL: 'oauthbearer',
    BELFRY_KAFKA_USERNAME: 'belfry',
    BELFRY_KAFKA_PASSWORD: secret,
    BELFRY_KAFKA_TOKEN_URL: `http://${host}:${(server.address() as AddressInfo).port}/token`,
    BELFRY_KAFKA_SCOPE: 'kafka',
    ...overrides,
  });
  const logged: string[] = [];
  const bus = new KafkaBus(settings, pino({ level: 'debug' }, { write: (line) => logged.push(line) }));
  onTestFinished(() => bus.close());
  const read = (topic: string) => {
    const values: string[] = [];
    const onBatch = async (batch: { value: unknown }[]) => void values.push(...batch.map(({ value }) => String(value)));
    bus.subscribe({ topic, group: topic, from: 'earliest', onBatch });
    return () => values;
  };
  return { endpoint, settings, bus, logged, read, topic: `${settings.topicPrefix}.commands` };
}

describe.concurrent('OAUTHBEARER', () => {
  test('a server and a client each use one token for all their connections', async (context) => {
    const { endpoint, settings, read, topic } = await setUp(context);
    const values = read(topic);
    const client = new Client({ kafka: { ...settings, sasl: settings.sasl && { ...settings.sasl } } });
    context.onTestFinished(() => client.close());
    await client.run('a');
    await context.expect.poll(values).toEqual([expect.stringContaining('"job":"a"')]);
    context.expect(endpoint.requests).toBe(2);
  });

  test('connections outlive their tokens', async (context) => {
    const { endpoint, settings, bus, read, topic } = await setUp(context, {}, 12);
    const { expect } = context;
    const onHandshake = vi.fn();
    Object.assign(settings.tls ?? {}, { checkServerIdentity: onHandshake });
    const values = read(topic);
    const sent: string[] = [];
    const sendOne = async () => {
      sent.push(String(sent.length));
      await bus.publish([{ topic, value: String(sent.at(-1)) }]);
      await expect.poll(values).toEqual(sent);
    };
    await sendOne();
    const { length: connections } = onHandshake.mock.calls;
    const hasExpired = () => Date.now() > (endpoint.expiries[0] ?? 0);
    await expect.poll(() => sendOne().then(hasExpired), { interval: 500, timeout: 60_000 }).toBe(true);
    await sendOne();
    expect(connections).toBeGreaterThan(0);
    expect(onHandshake).toHaveBeenCalledTimes(connections);
  });

  test('a token that cannot be renewed is still used', async (context) => {
    const { endpoint, settings, bus } = await setUp(context, {}, 24);
    await bus.ping();
    Object.assign(endpoint, { status: 503, reply: 'Try later' });
    const signIn = async () => {
      const another = new KafkaBus(settings, pino({ level: 'silent' }));
      const outcome = await another.ping().then(() => 'signed in', String);
      await another.close();
      return endpoint.requests > 1 && outcome;
    };
    await context.expect.poll(signIn, { interval: 1000 }).toBe('signed in');
  });

  test.for([
    [{ BELFRY_KAFKA_PASSWORD: `${secret}!` }, /token endpoint .* 401 \(invalid_client\).*client id/],
    [{ BELFRY_KAFKA_SCOPE: 'mail' }, /broker refused the token \(insufficient_scope\)/],
  ] as const)('%j is reported with no secret', async ([overrides, complaint], context) => {
    const { endpoint, bus, logged } = await setUp(context, overrides);
    const error = await bus.ping().then(String, String);
    context.expect(error).toMatch(complaint);
    for (const hidden of [secret, ...endpoint.tokens]) context.expect([error, ...logged].join()).not.toContain(hidden);
  });

  test.for([
    [503, 'Try later', 'answered 503'],
    [200, '<html>', 'no access_token'],
    [200, 'x'.repeat(100_000), 'gave no usable answer'],
  ] as const)('an endpoint that answers %i with no token is asked again', async ([status, reply, words], context) => {
    const { endpoint, bus } = await setUp(context);
    Object.assign(endpoint, { status, reply });
    await context.expect(bus.ping()).rejects.toThrow(words);
    endpoint.reply = '';
    await bus.ping();
  });
});

test('the token endpoint is called through the proxy, whatever jobs may call', async (context) => {
  const proxy = await startHttpProxy();
  const rules = { BELFRY_OUTBOUND_PROXY: proxy.url, BELFRY_OUTBOUND_ALLOW: 'jobs.test', BELFRY_OUTBOUND_DENY: host };
  await (await setUp(context, rules)).bus.ping();
  expect(proxy.asked).toEqual([expect.stringContaining(host)]);
  await (await setUp(context, { ...rules, BELFRY_OUTBOUND_NO_PROXY: host })).bus.ping();
  expect(proxy.asked).toHaveLength(1);
});

test('the settings of OAUTHBEARER go together', () => {
  const account = { BELFRY_KAFKA_USERNAME: 'a', BELFRY_KAFKA_PASSWORD: 'b' };
  expect(() => settingsFrom({ ...account, BELFRY_KAFKA_SASL: 'oauthbearer' })).toThrow('BELFRY_KAFKA_TOKEN_URL');
  expect(() => settingsFrom({ ...account, BELFRY_KAFKA_SASL: 'plain', BELFRY_KAFKA_SCOPE: 's' })).toThrow(
    'oauthbearer',
  );
});
