import type { ServerResponse } from 'node:http';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { OutboundClient, type OutboundRequest } from '../../../../shared/platform/outbound/client.js';
import { createDial } from '../../../../shared/platform/outbound/dial.js';
import type { OutboundSettings } from '../../../../shared/platform/outbound/outbound-settings.js';
import { startHttpProxy } from '../../../support/http-proxy.js';
import { serve } from './loopback.js';

function open(outbound: Partial<OutboundSettings> = {}) {
  const client = new OutboundClient(createDial({ allow: [], deny: [], ...outbound }, async () => ['127.0.0.1']));
  onTestFinished(() => client.close());
  const { signal } = new AbortController();
  return (url: string, request: Partial<OutboundRequest> = {}) =>
    client.send({ url, method: 'POST', body: 'a', maxBytes: 1000, signal, mayRepeat: true, ...request });
}

type Answer = (response: ServerResponse) => unknown;
const ok: Answer = (response) => response.end('ok');
const hangUp: Answer = ({ socket }) => socket?.destroy();
const serveInTurn = (...answers: Answer[]) => serve((response) => (answers.shift() ?? ok)(response));

function letTimePass(milliseconds: number) {
  const later = performance.now() + milliseconds;
  vi.spyOn(performance, 'now').mockReturnValue(later);
}

describe('requests that may be repeated', () => {
  it('open no more connections than are in use at once, and leave nothing on them', async () => {
    const [send, { url, sockets }] = [open(), await serve()];
    const warned = vi.spyOn(process, 'emitWarning');
    for (let round = 0; round < 30; round++) await Promise.all([1, 2, 3].map(() => send(url, { readTimeout: 60_000 })));
    expect([sockets.length, warned.mock.calls]).toEqual([3, []]);
  });

  it('share one after any whole reply, and not after a cut one', async () => {
    const { url, sockets } = await serveInTurn(
      (response) => response.writeHead(204).end(),
      (response) => response.writeHead(500, { 'content-encoding': 'gzip' }).end(gzipSync('no')),
      (response) => response.write('x'.repeat(1001)),
    );
    const send = open();
    for (const status of [204, 500, 200]) expect(await send(url)).toMatchObject({ status });
    expect(sockets).toHaveLength(1);
    expect(String((await send(url)).body)).toBe('ok');
    expect(sockets).toHaveLength(2);
  });

  it("are not ended by an earlier request's signal, and are by their own readTimeout", async () => {
    const earlier = new AbortController();
    const late: Answer = (response) => {
      earlier.abort();
      setTimeout(() => ok(response), 20);
    };
    const [send, { url, sockets }] = [open(), await serveInTurn(ok, late, () => {})];
    await send(url, { signal: earlier.signal });
    expect(await send(url)).toMatchObject({ status: 200 });
    await expect(send(url, { readTimeout: 50 })).rejects.toThrow('silent for 50ms');
    expect(sockets).toHaveLength(1);
  });

  it('give up a connection that is a minute old, or that the target will soon close', async () => {
    const brief: Answer = (response) =>
      response.writeHead(200, { connection: 'keep-alive', 'keep-alive': 'timeout=1' }).end();
    const [send, { url, sockets }] = [open(), await serveInTurn(brief)];
    for (const _ of [1, 2, 3]) await send(url);
    expect(sockets).toHaveLength(2);
    letTimePass(60_000);
    for (const _ of [1, 2]) await send(url);
    expect(sockets).toHaveLength(3);
  });

  it('do not reach a denied name over the connection of an allowed one', async () => {
    const [send, { port, requests }] = [open({ deny: ['admin.test'] }), await serve()];
    await send(`http://shop.test:${port}`);
    await expect(send(`http://admin.test:${port}`)).rejects.toMatchObject({ stage: 'refused' });
    expect(requests).toHaveLength(1);
  });

  it("keep a proxy's tunnel, and replace it through the proxy", async () => {
    const [proxy, { url }] = [await startHttpProxy(), await serve()];
    const send = open({ proxy: proxy.url });
    for (const _ of [1, 2]) await send(url);
    expect(proxy.asked).toHaveLength(1);
    proxy.sockets[0]?.destroy();
    expect(await send(url)).toMatchObject({ status: 200 });
    expect(proxy.asked).toHaveLength(2);
  });
});

describe('a kept connection that the target closes', () => {
  it('at the moment of a request costs nothing, and the request arrives once', async () => {
    const [send, { url, sockets, requests }] = [open(), await serve()];
    await Promise.all([send(url), send(url)]);
    for (const socket of sockets) socket.destroy();
    expect(await send(url)).toMatchObject({ status: 200 });
    expect([requests.length, sockets.length]).toEqual([3, 3]);
  });

  it('is never given to a request that may not be repeated', async () => {
    const [send, { url, sockets, requests }] = [open(), await serveInTurn(ok, ok, hangUp)];
    await send(url);
    await send(url, { mayRepeat: false });
    await expect(send(url, { mayRepeat: false })).rejects.toMatchObject({ stage: 'sent' });
    expect([requests.length, sockets.length]).toEqual([3, 3]);
  });

  it.each<[string, Answer[], number]>([
    ['and then the new one too', [hangUp, hangUp], 3],
    ['within its reply', [({ socket }) => socket?.end('HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf')], 2],
    ['after long work', [(response) => [letTimePass(2000), hangUp(response)]], 2],
  ])('%s is an unknown outcome', async (_when, answers, count) => {
    const [send, { url, requests }] = [open(), await serveInTurn(ok, ...answers)];
    await send(url);
    await expect(send(url)).rejects.toMatchObject({ stage: 'sent' });
    expect(requests).toHaveLength(count);
  });

  it('by dying at work is an unknown outcome, though the repeat cannot connect', async () => {
    const target = await serveInTurn(ok, () => target.close());
    const send = open();
    await send(target.url);
    await expect(send(target.url)).rejects.toMatchObject({ stage: 'sent' });
  });
});
