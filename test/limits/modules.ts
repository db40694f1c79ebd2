import { expect, vi } from 'vitest';
import { Secrets } from '../../shared/base/secrets.js';
import { renderTemplate } from '../../shared/base/templates/liquid.js';
import { asTitle } from '../../shared/base/templates/markup.js';
import { PermanentError } from '../../shared/core/handlers/handler.js';
import { Spawns } from '../../shared/core/worker/spawns.js';
import { checkOffer } from '../../shared/core/worker/start-worker.js';
import { MemoryTopic } from '../../shared/platform/bus/memory-topic.js';
import { retryAfter } from '../../shared/platform/outbound/reply.js';
import { startMailServer } from '../support/smtp.js';
import { startTarget } from '../support/target.js';
import { sender } from '../unit/features/channels/outgoing.js';
import { type Cases, jsonOf, many, text } from './table.js';

function bothSides([most, far]: [number, number], words: string, use: (size: number) => unknown): void {
  use(most);
  for (const size of [most + 1, far]) expect(() => use(size)).toThrow(words);
}

const named = <Value>(count: number, value: Value) => Object.fromEntries(many(count, (index) => [`n${index}`, value]));
const handlers = { work: () => {} };

/** How many spawns with this input a handler makes that never stops by itself. */
function spawnsTaken(input: unknown): number {
  const spawns = new Spawns({ runKey: 'key' }, new Secrets(new Map()));
  expect(() => {
    for (;;) spawns.add({ job: 'a', input });
  }).toThrow(PermanentError);
  return spawns.list.length;
}

function send(channel: object) {
  return sender()(channel, { to: 'ana@example.com' });
}

/** Bounds that one module keeps. */
export const moduleCases: Cases = {
  'Handlers; queues of a worker': ([mostHandlers, mostQueues]) => {
    bothSides([mostHandlers, 20_000], 'from 1 to 400', (size) => checkOffer({ handlers: named(size, handlers.work) }));
    bothSides([mostQueues, 20_000], 'from 1 to 100', (size) => checkOffer({ handlers, queues: named(size, 1) }));
  },
  "A worker's concurrency for a queue": ([most]) =>
    bothSides([most, 1e15], 'at most', (size) => checkOffer({ handlers, queues: { a: size } })),
  'Spawns of a run': ([count, each, total]) => {
    expect([1, jsonOf(each), jsonOf(each + 1), jsonOf(1e7)].map(spawnsTaken)).toEqual([count, total / each, 0, 0]);
  },
  '`Retry-After`': ([days]) => {
    const most = days * 86_400;
    const wait = (seconds: number) =>
      retryAfter({ status: 429, headers: { 'retry-after': String(seconds) }, body: Buffer.alloc(0), truncated: false });
    expect([most - 1, 1e15].map(wait)).toEqual([(most - 1) * 1000, most * 1000]);
  },
  'Rendering a template': ([, most]) => {
    const render = (template: string, input = '') => renderTemplate(template, { scope: { input }, timezone: 'UTC' });
    bothSides([most, 4e6], 'over 65536 characters', (size) => render('{{ input }}', text(size)));
    const endless = `{% assign l = (1..9999) %}${'{% for a in l %}'.repeat(3)}${'{% endfor %}'.repeat(3)}`;
    expect(() => render(endless)).toThrow('limit exceeded');
  },
  "A message's title": ([most]) =>
    expect([most, 1e7].map((size) => asTitle(text(size)))).toEqual([text(most), `${text(most - 1)}…`]),
  // The clock is the test's, since these waits are long.
  'One send': async ([overHttp, overSmtp]) => {
    let hold = (_answer: () => void) => {};
    const { url } = await startTarget((_call, response) => hold(() => response.end()));
    const inbox = await startMailServer({
      authOptional: true,
      socketTimeout: 1e6,
      onData: (stream, _session, done) => void stream.resume().on('end', () => hold(done)),
    });
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
    try {
      const answeredAfter = (seconds: number, channel: object) => {
        hold = (answer) => void vi.advanceTimersByTimeAsync(seconds * 1000).then(() => answer());
        return send(channel);
      };
      const mail = { type: 'mail', url: inbox.url.replace('belfry@', ''), from: 'belfry@example.com' };
      for (const [most, channel] of [
        [overHttp, { type: 'webhook', url }],
        [overSmtp, mail],
      ] as const) {
        expect(await answeredAfter(most - 10, channel)).toBeUndefined();
        expect(await answeredAfter(most, channel)).toMatchObject({ kind: 'unknown' });
      }
    } finally {
      vi.useRealTimers();
    }
  },
  'Messages that an embedded topic keeps once read': ([count, bytes]) => {
    const kept = (sent: number, size: number) => {
      const topic = new MemoryTopic(0);
      for (let index = 0; index < sent; index++) topic.append({ topic: 't', key: 'k', value: text(size) });
      topic.trim(topic.end);
      return topic.end - topic.start;
    };
    expect([kept(count, 1), kept(50 * count, 1), kept(16, bytes / 16), kept(200, bytes / 16)]).toEqual([
      count,
      count,
      16,
      16,
    ]);
  },
};
