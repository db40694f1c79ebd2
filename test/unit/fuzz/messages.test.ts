import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ExactDecimal } from '../../../schemas/exact-number.js';
import { parseJson, readJson, stringifyJson } from '../../../schemas/json.js';
import { readEvent } from '../../../shared/core/events/read-event.js';
import { Rig } from '../../support/rig.js';
import { fuzz, joined, mutated, oneOf, reshaped, unlessRefused } from './fuzz.js';

const jsonTokens = oneOf('{ } [ ] " \\" \\\\ \\u12 : , - e E+ .0 null 12345678901234567890');

function rounded(value: unknown): unknown {
  if (typeof value === 'bigint' || value instanceof ExactDecimal) return Number(value);
  if (typeof value !== 'object' || !value) return value;
  return Array.isArray(value)
    ? value.map(rounded)
    : Object.fromEntries(Object.entries(value).map(([name, each]) => [name, rounded(each)]));
}

test('JSON is read as JSON.parse reads it, but for the digits that it keeps', () => {
  const number = joined(
    fc.bigInt().map(String),
    fc.constantFrom('', '', '.10', '.000000000000000000001', 'e400', 'E-400'),
  );
  const text = fc
    .oneof(fc.string(), number, joined(oneOf('" \\ \\"'), number), oneOf('__proto__ toJSON'))
    .map((each) => JSON.stringify(each));
  const { value } = fc.letrec<{ value: string }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      number,
      text,
      fc.json({ maxDepth: 1 }),
      fc.array(tie('value'), { maxLength: 3 }).map((items) => `[${items}]`),
      fc.array(joined(text, oneOf(':'), tie('value')), { maxLength: 3 }).map((members) => `{${members}}`),
    ),
  }));
  return fuzz(500, mutated(value, jsonTokens), (written) => {
    const bytes = Buffer.from(written);
    const ours = unlessRefused(() => readJson(bytes));
    const native = () => JSON.parse(new TextDecoder().decode(bytes));
    if (ours === undefined) {
      expect(native).toThrow(SyntaxError);
      return false;
    }
    expect(rounded(ours)).toEqual(native());
    const stored = stringifyJson(ours);
    expect(stringifyJson(parseJson(stored))).toBe(stored);
    return true;
  });
});

test('a long number is kept beside a string of millions of escapes', () => {
  const [number, text] = parseJson(`[12345678901234567890,"${'\\n'.repeat(8e6)}"]`) as [bigint, string];
  expect([number, text.length]).toEqual([12345678901234567890n, 8e6]);
});

const at = '2027-03-02T00:00:00Z';
const definitions = [
  {
    handler: 'work',
    trigger: { cron: '0 9 * * 1', timezone: 'Asia/Tokyo', weekInterval: 2, startAt: at, jitter: '1m' },
  },
  {
    handler: 'http',
    params: { url: 'http://127.0.0.1/', headers: { a: 'b' } },
    trigger: { every: '1h', initialDelay: '1s' },
  },
  { handler: 'work', trigger: { event: { topic: 't', filter: 'data.a > 1', key: 'data.id', from: at, delay: '1s' } } },
  {
    handler: 'work',
    trigger: { after: { jobs: ['a'] } },
    retry: { max: 3, base: '1s' },
    shards: 2,
    owner: { name: 'Ana' },
  },
  { handler: 'digest', params: { sources: [{ url: 'http://127.0.0.1/', timezone: 'UTC' }], keywords: { kafka: 2 } } },
  { handler: 'notify', params: { channel: 'c', text: '{{ input }}', mention: ['all'] } },
];
const commands = [
  ...definitions.map((data) => ({ type: 'add', job: 'b', data })),
  { type: 'run', job: 'a', actor: 'ana', data: { key: 'k', input: { a: [1] } } },
  { type: 'timer', job: 'a', data: { key: 'k', in: '1h', input: 1 } },
  { type: 'cancel-timer', job: 'a', id: 'one', data: { key: 'k' } },
  { type: 'cron', job: 'a', data: { cron: '0 0 * * *', timezone: 'UTC', dialect: 'unix' } },
  { type: 'postpone', job: 'a', data: { by: '1m' } },
  { type: 'backfill', job: 'a', data: { from: '2027-02-27T00:00:00Z', to: at } },
  { type: 'result', data: { runId: '1', attempt: 1, outcome: 'failed', error: 'no', output: {} } },
  ...['stop', 'start'].map((type) => ({ type, job: 'a', data: { reason: 'why' } })),
];

test('the bytes of a command are applied or refused, and never meet a fault', async () => {
  const rig = await Rig.open();
  await rig.apply({
    channels: [{ name: 'c', type: 'file' }],
    jobs: [{ key: 'a', handler: 'work', trigger: { cron: '0 0 * * *' } }],
  });
  const texts = fc.oneof({ arbitrary: reshaped(commands), weight: 3 }, mutated(reshaped(commands), jsonTokens));
  await fuzz(200, fc.tuple(texts, fc.constantFrom('utf8', 'utf8', 'latin1')), async ([text, encoding]) => {
    const [reply] = await rig.consume(rig.message('belfry.commands', Buffer.from(text, encoding)));
    expect(reply?.error?.code, reply?.error?.message).not.toBe('internal');
    return reply?.ok === true;
  });
});

const event = (body: string, headers = {}) =>
  readEvent({ topic: 't', partition: 0, offset: '0', timestamp: 1, value: Buffer.from(body), headers });

test('an event has an input and a key that can be stored, or is refused', () => {
  const envelope = { specversion: '1.0', id: 'e1', source: '/shop', type: 'paid' };
  const events = reshaped([
    { id: 7, items: [{ a: 1 }] },
    { ...envelope, data: { id: 7 } },
    { ...envelope, data_base64: 'eyJhIjoxfQ==' },
  ]);
  const headers = fc.dictionary(
    oneOf('ce_specversion ce-specversion ce_id ce_source ce_type'),
    fc.string({ unit: 'binary' }),
    { maxKeys: 2 },
  );
  return fuzz(500, fc.tuple(fc.oneof(events, mutated(events, jsonTokens)), headers), ([body, given]) => {
    const read = unlessRefused(() => event(body, given));
    if (!read) return false;
    expect(stringifyJson(parseJson(read.input))).toBe(read.input);
    expect(read.naturalKey).toMatch(/^[^\p{Cc}\p{Cs}]{1,255}$/u);
    return true;
  });
});

test('CloudEvents whose ids are objects keep their keys apart', () => {
  const keyOf = (id: unknown) => event(JSON.stringify({ specversion: '1.0', source: 's', type: 't', id })).naturalKey;
  expect([{ n: 1 }, { n: 2 }, { toString: 1 }].map(keyOf)).toEqual(['s#{"n":1}', 's#{"n":2}', 's#{"toString":1}']);
});
