import { Socket } from 'node:net';
import { expect, onTestFinished, vi } from 'vitest';
import { Secrets } from '../../shared/base/secrets.js';
import { renderTemplate } from '../../shared/base/templates/liquid.js';
import { asTitle } from '../../shared/base/templates/markup.js';
import { PermanentError } from '../../shared/core/handlers/handler.js';
import { Spawns } from '../../shared/core/worker/spawns.js';
import { checkOffer } from '../../shared/core/worker/start-worker.js';
import { RequestTemplates } from '../../shared/features/http/templates.js';
import { MemoryTopic } from '../../shared/platform/bus/memory-topic.js';
import { retryAfter } from '../../shared/platform/outbound/reply.js';
import { runWith } from '../support/attempt.js';
import { startMailServer } from '../support/smtp.js';
import { startTarget } from '../support/target.js';
import { sender } from '../unit/features/channels/outgoing.js';
import { caller } from '../unit/features/http/call.js';
import { type Cases, jsonOf, many, text } from './table.js';

function bothSides([most, far]: [number, number], words: string, use: (size: number) => unknown): void {
  use(most);
  for (const size of [most + 1, far]) expect(() => use(size)).toThrow(words);
}

const named = <Value>(count: number, value: Value) => Object.fromEntries(many(count, (index) => [`n${index}`, value]));
const handlers = { work: () => {} };

/** How many spawns a handler makes that never stops by itself: so many with this input, then the smallest. */
function spawnsTaken(input: unknown, times = Infinity): number {
  const spawns = new Spawns({ runKey: 'key' }, new Secrets(new Map()));
  expect(() => {
    for (;;) spawns.add({ job: 'a', input: spawns.list.length < times ? input : 1 });
  }).toThrow(PermanentError);
  return spawns.list.length;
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
    const taken = [1, jsonOf(each), jsonOf(each + 1), jsonOf(1e7)].map((input) => spawnsTaken(input, total / each));
    expect(taken).toEqual([count, total / each, 0, 0]);
  },
  '`Retry-After`': ([days]) => {
    const most = days * 86_400;
    const wait = (value: string) =>
      retryAfter({ status: 429, headers: { 'retry-after': value }, body: Buffer.alloc(0), truncated: false }, 0);
    for (const write of [String, (seconds: number) => new Date(seconds * 1000).toUTCString()]) {
      expect([most - 1, most + 1, 1e11].map(write).map(wait)).toEqual([(most - 1) * 1000, most * 1000, most * 1000]);
    }
    expect(wait(String(1e15))).toBe(most * 1000);
  },
  'Rendering an `http` request': ([seconds, most, mostInLine]) => {
    const filling = (input: unknown) => new RequestTemplates(runWith({}, { input }), 'UTC', String);
    bothSides([most, 2 * most], `over ${most} characters`, (size) =>
      filling([text(10), text(size - 10)]).body(['{{ input[0] }}', '{{ input[1] }}'], undefined),
    );
    bothSides([mostInLine, 1e6], `over ${mostInLine}`, (size) => filling(text(size)).headers({ a: '{{ input }}' }));
    bothSides([mostInLine, 1e6], `over ${mostInLine}`, (size) => filling(text(size - 1)).path('/{{ input }}'));

    const clock = vi.spyOn(performance, 'now');
    onTestFinished(() => clock.mockRestore());
    bothSides([seconds * 1000, 1e9], 'render limit exceeded', (millis) => {
      clock.mockReturnValue(0);
      const templates = filling(1);
      templates.path('/{{ input }}');
      clock.mockReturnValue(millis);
      templates.body('{{ input }}', undefined);
    });
  },
  'A reply that `succeedsIf` or `permanentIf` reads': async ([most]) => {
    const { url } = await startTarget((call, response) => response.end(JSON.stringify(jsonOf(Number(call.text)))));
    const outcome = (size: number) => caller()({ url, body: size, succeedsIf: 'body.size() > 0' });
    expect(await outcome(most)).toMatchObject({ kind: 'succeeded' });
    expect(await outcome(most + 1)).toMatchObject({ permanent: true, error: expect.stringContaining('is over 4 MiB') });
  },
  'Rendering a template': ([seconds, most]) => {
    const render = (template: string, input: unknown = '') =>
      renderTemplate(template, { scope: { input }, timezone: 'UTC' });
    bothSides([most, 4e6], 'over 65536 characters', (size) => render('{{ input }}', text(size)));
    const endless = `{% assign l = (1..9999) %}${'{% for a in l %}'.repeat(3)}${'{% endfor %}'.repeat(3)}`;
    expect(() => render(endless)).toThrow('limit exceeded');

    const clock = vi.spyOn(performance, 'now');
    onTestFinished(() => clock.mockRestore());
    bothSides([seconds * 1000, 1e9], 'render limit exceeded', (millis) => {
      clock.mockReturnValue(0);
      render('{{ input.slow }}{{ 1 }}', { slow: () => void clock.mockReturnValue(millis) });
    });
  },
  "A message's title": ([most]) => {
    const cut = `${text(most - 1)}…`;
    expect([most, most + 1, 1e7].map((size) => asTitle(text(size)))).toEqual([text(most), cut, cut]);
  },
  // The clock is the test's, since these waits are long.
  'One send': async ([overHttp, overSmtp, silence]) => {
    let hold = (answer: () => void) => answer();
    const { url } = await startTarget((_call, response) => hold(() => response.end()));
    const inbox = await startMailServer({
      authOptional: true,
      socketTimeout: 1e6,
      onData: (stream, _session, done) => void stream.resume().on('end', () => hold(done)),
    });
    const [send, setIdleTime] = [sender(), vi.spyOn(Socket.prototype, 'setTimeout')];
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const sendWhile = async (channel: object, meanwhile: typeof hold) => {
      // Only a new connection needs time to pass, so the send that is measured follows one that opens it.
      vi.setTimerTickMode('interval');
      hold = (answer) => answer();
      expect(await send(channel, { to: 'ana@example.com' })).toBeUndefined();
      vi.setTimerTickMode('manual');
      hold = meanwhile;
      return send(channel, { to: 'ana@example.com' });
    };
    const answeredAfter = (millis: number, channel: object) =>
      sendWhile(channel, (answer) => void vi.advanceTimersByTimeAsync(millis).then(() => answer()));
    const mail = { type: 'mail', url: inbox.url.replace('belfry@', ''), from: 'belfry@example.com' };
    for (const [most, channel] of [
      [overHttp, { type: 'webhook', url }],
      [overSmtp, mail],
    ] as const) {
      expect(await answeredAfter(most * 1000 - 1, channel)).toBeUndefined();
      expect(await answeredAfter(most * 1000, channel)).toMatchObject({ kind: 'unknown' });
    }
    // A socket's own timer cannot be faked, so it is shortened.
    const fallSilent = (answer: () => void) => {
      const socket = (setIdleTime.mock.contexts as Socket[]).findLast(({ timeout }) => timeout === silence * 1000);
      return socket ? void socket.setTimeout(1) : answer();
    };
    expect(await sendWhile(mail, fallSilent)).toMatchObject({ kind: 'unknown' });
  },
  'Messages that an embedded topic keeps once read': ([count, bytes]) => {
    /** The keys of what is kept, which count from 0. */
    const kept = (sizes: number[], read = sizes.length) => {
      const topic = new MemoryTopic(0);
      for (const [index, size] of sizes.entries()) topic.append({ topic: 't', key: String(index), value: text(size) });
      topic.trim(read);
      return many(topic.end - topic.start, (index) => Number(topic.batchFrom(topic.start + index)[0]?.key));
    };
    const range = (first: number, length: number) => many(length, (index) => first + index);
    const [small, large] = [
      (length: number) => many(length, () => 1),
      (length: number) => many(length, () => bytes / 16),
    ];
    expect(kept(small(count))).toEqual(range(0, count));
    expect(kept(small(50 * count))).toEqual(range(49 * count, count));
    expect(kept(large(16))).toEqual(range(0, 16));
    expect(kept([1, ...large(16)])).toEqual(range(1, 16));
    expect(kept(large(200))).toEqual(range(184, 16));
    expect(kept(small(2 * count), 5)).toEqual(range(5, 2 * count - 5));
  },
};
