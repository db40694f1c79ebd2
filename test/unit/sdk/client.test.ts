import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { parseJson, stringifyJson } from '../../../schemas/json.js';
import { Client, type ClientOptions, DeliveryError, Refusal } from '../../../sdk/node/client.js';
import { KafkaTransport } from '../../../sdk/node/kafka-transport.js';
import { chooseTransport } from '../../../sdk/node/options.js';

type Sent = { id: string; job: string; actor: string; data: unknown };
type Answer = (response: ServerResponse, commands: Sent[]) => void;

const missing = { code: 'not-found', message: 'job: no such job', issues: [{ field: 'job', message: 'no such job' }] };

const echo: Answer = (response, commands) => {
  const replies = commands.map(({ id, job, actor, data }) => ({
    ...{ commandId: id, actor, job },
    ...(job === 'missing' ? { ok: false, error: missing } : { ok: true, result: data }),
  }));
  response.end(stringifyJson(replies));
};
const status =
  (code: number): Answer =>
  (response) =>
    response.writeHead(code, { location: '/elsewhere' }).end('<html>');
const hangUp: Answer = (response) => response.destroy();

/** A client of a server that gives these answers in turn, and the last from then on. */
async function serve(answers: Answer[], options: ClientOptions = {}) {
  const requests: Sent[][] = [];
  const server = createServer(async (request, response) => {
    const commands = parseJson(await text(request)) as Sent[];
    requests.push(commands);
    answers[Math.min(requests.length, answers.length) - 1]?.(response, commands);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { requests, client: new Client({ url, token: 'the-token', ...options }) };
}

test('calls made together travel together, in order, at most 1000 a request', async () => {
  const { client, requests } = await serve([echo]);
  const keys = Array.from({ length: 1500 }, (_, index) => String(index));
  const receipts = await Promise.all(keys.map((key) => client.run('a', { key })));
  expect(requests.map(({ length }) => length)).toEqual([1000, 500]);
  expect(receipts.map(({ result }) => result?.key)).toEqual(keys);
  expect(new Set(receipts.map(({ commandId }) => commandId)).size).toBe(1500);
});

test('large commands are split, and those already answered outlive a later failure', async () => {
  const { client } = await serve([echo, status(401)]);
  const outcomes = await Promise.allSettled([1, 2, 3, 4].map(() => client.run('a', { input: 'x'.repeat(250_000) })));
  expect(outcomes.map((outcome) => outcome.status)).toEqual(['fulfilled', 'fulfilled', 'fulfilled', 'rejected']);
});

test('a refusal is typed, and fails its own call alone', async () => {
  const { client } = await serve([echo]);
  const [refused, accepted] = await Promise.all([client.stop('missing').catch((error) => error), client.stop('a')]);
  expect(refused).toBeInstanceOf(Refusal);
  expect(refused).toMatchObject(missing);
  expect(accepted.commandId).toBeTruthy();
});

test('a command that cannot be right is not sent', async () => {
  const { client, requests } = await serve([echo]);
  const input: Record<string, unknown> = {};
  input.self = input;
  await expect(client.timer('a', { key: 'k', in: '30' })).rejects.toMatchObject({ issues: [{ field: 'data.in' }] });
  await expect(client.run('a', { input })).rejects.toMatchObject({ code: 'invalid' });
  await expect(client.run('a', { input: 'x'.repeat(300_000) })).rejects.toMatchObject({ code: 'too-large' });
  expect(requests).toEqual([]);
});

test('64-bit numbers keep every digit both ways, and a time may be a Date', async () => {
  const { client } = await serve([echo]);
  const { result } = await client.timer('a', { key: 9007199254740993n, at: new Date(0), input: [9007199254740995n] });
  expect(result).toEqual({ key: 9007199254740993n, at: '1970-01-01T00:00:00.000Z', input: [9007199254740995n] });
});

test('an outage is ridden out under the same id', async () => {
  const { client, requests } = await serve([hangUp, status(503), echo]);
  const { commandId } = await client.run('a');
  expect(requests.flat().map(({ id }) => id)).toEqual([commandId, commandId, commandId]);
});

test.each([hangUp, () => {}])('giving up names the id to send again', async (answer) => {
  const { client } = await serve([answer], { timeout: '200ms' });
  const error = await client.run('a', {}, { id: 'mine' }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(DeliveryError);
  expect(error).toMatchObject({ code: 'unavailable', commandId: 'mine' });
});

test.each([
  [401, 'unauthorized'],
  [302, 'unexpected'],
  [404, 'unexpected'],
  [200, 'unexpected'],
])('a %i that is no reply is %s, and is not tried again', async (code, expected) => {
  const { client, requests } = await serve([status(code)]);
  await expect(client.run('a')).rejects.toMatchObject({ code: expected });
  expect(requests).toHaveLength(1);
});

test('closing waits for the commands in hand, and takes no more', async () => {
  const { client, requests } = await serve([status(503), echo]);
  void client.run('a');
  await client.close();
  expect(requests).toHaveLength(2);
  await expect(client.run('a')).rejects.toThrow('closed');
});

test('credentials show neither in a logged client nor in an error', () => {
  const url = 'http://user:hidden@127.0.0.1:1';
  const kafka = { brokers: ['127.0.0.1:1'], sasl: { mechanism: 'plain', username: 'u', password: 'hidden' } as const };
  expect(inspect([new Client({ url, token: 'hidden' }), new Client({ kafka })], { depth: 10 })).not.toContain('hidden');
  expect(() => new Client({ url, token: 'hid\nden' })).toThrow(/^token: must be one line of ASCII text$/);
});

test('the environment supplies what the options leave out', () => {
  const both = { BELFRY_URL: 'http://127.0.0.1:1', BELFRY_TOKEN: 't', BELFRY_KAFKA_BROKERS: '127.0.0.1:1' };
  expect(chooseTransport({}, both)).not.toBeInstanceOf(KafkaTransport);
  expect(chooseTransport({ kafka: {} }, both)).toBeInstanceOf(KafkaTransport);
  expect(chooseTransport({}, { ...both, BELFRY_URL: '' })).toBeInstanceOf(KafkaTransport);
  expect(() => chooseTransport({}, { ...both, BELFRY_TOKEN: '' })).toThrow('BELFRY_TOKEN');
  expect(() => chooseTransport({}, {})).toThrow('needs url or kafka');
});

test('importing the client loads no driver', () => {
  const script = `await import('./sdk/node/client.ts');
    console.log(Object.keys((await import('node:module')).createRequire(import.meta.url).cache).join());`;
  const loaded = execFileSync(process.execPath, ['--import=tsx', '--input-type=module', '-e', script], {
    encoding: 'utf8',
  });
  expect(loaded).not.toMatch(/node_modules.(?:knex|mysql2|better-sqlite3|ioredis|kafkajs)/);
});
