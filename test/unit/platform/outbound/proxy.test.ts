import { text } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { describe, expect, it } from 'vitest';
import { OutboundClient, type OutboundRequest } from '../../../../shared/platform/outbound/client.js';
import { createDial } from '../../../../shared/platform/outbound/dial.js';
import { type Environment, readSettings } from '../../../../shared/platform/runtime/settings.js';
import { startHttpProxy } from '../../../support/http-proxy.js';
import { serve } from './loopback.js';

/** Every name has two addresses, and the proxy reaches only the second. */
function dialWith(proxy: string, more: Environment = {}) {
  const { outbound } = readSettings({ BELFRY_OUTBOUND_PROXY: proxy, ...more });
  return createDial(outbound, async () => ['127.0.0.2', '127.0.0.1']);
}

function send(proxy: string, url: string, request: Partial<OutboundRequest> = {}, more: Environment = {}) {
  const { signal } = new AbortController();
  return new OutboundClient(dialWith(proxy, more)).send({ url, method: 'POST', maxBytes: 1000, signal, ...request });
}

describe('through a proxy', () => {
  it("a request tries each address, and arrives under its name, without the proxy's password", async () => {
    const [proxy, { port, requests }] = [await startHttpProxy(), await serve((response) => response.end('hi'))];
    expect(await send(proxy.url, `http://shop.test:${port}/a?b`, { body: 'c' })).toMatchObject({
      body: Buffer.from('hi'),
    });
    expect(proxy.asked).toEqual([`127.0.0.2:${port}`, `127.0.0.1:${port}`]);
    expect(requests).toMatchObject([{ url: '/a?b', body: 'c', headers: { host: `shop.test:${port}` } }]);
    expect(requests[0]?.headers).not.toHaveProperty('proxy-authorization');
    await expect.poll(() => proxy.sockets.every(({ destroyed }) => destroyed)).toBe(true);
  });

  it('a denied address is never asked for, though the proxy would resolve the name to it', async () => {
    const [proxy, { port, sockets }] = [await startHttpProxy(), await serve()];
    const rules = { BELFRY_OUTBOUND_ALLOW: 'shop.test', BELFRY_OUTBOUND_DENY: '127.0.0.1' };
    await expect(send(proxy.url, `http://shop.test:${port}`, {}, rules)).rejects.toMatchObject({ stage: 'unsent' });
    expect([proxy.asked, sockets]).toEqual([[`127.0.0.2:${port}`], []]);
  });

  it('a name with a link-local address is never asked for, though every name is allowed', async () => {
    const proxy = await startHttpProxy();
    proxy.answer = 'HTTP/1.1 403 Forbidden\r\n\r\n';
    const { outbound } = readSettings({ BELFRY_OUTBOUND_PROXY: proxy.url, BELFRY_OUTBOUND_ALLOW: '*' });
    const dial = createDial(outbound, async () => ['169.254.0.1']);
    await expect(dial('shop.test', 80)).rejects.toMatchObject({ stage: 'refused' });
    expect(proxy.asked).toEqual([]);
  });

  it('what the target says first is kept', async () => {
    const proxy = await startHttpProxy();
    proxy.answer = 'HTTP/1.1 200 OK\r\n\r\n220 hello';
    const socket = await dialWith(proxy.url)('::1', 25);
    proxy.sockets[0]?.end();
    expect([proxy.asked, await text(socket)]).toEqual([['[::1]:25'], '220 hello']);
  });

  it.each([
    ['HTTP/1.1 401 Unauthorized\r\n\r\n', /HTTP 401; check the user and password/, {}],
    ['HTTP/1.1 403 Forbidden\r\n\r\n', /HTTP 403; it must allow CONNECT/, {}],
    ['HTTP/1.1 504 Gateway Timeout\r\n\r\n', /HTTP 504; it could not reach the target/, {}],
    ['SSH-2.0\r\n', /Could not connect to the proxy/, {}],
    ['', /Could not connect through the proxy within 50ms/, { connectTimeout: 50 }],
  ])('the answer %j leaves a request unsent', async (answer, message, request) => {
    const [proxy, { url }] = [await startHttpProxy(), await serve()];
    proxy.answer = answer;
    const failure = { stage: 'unsent', message: expect.stringMatching(message) };
    await expect(send(proxy.url, url, request)).rejects.toMatchObject(failure);
  });

  it('an abort before the tunnel is open leaves it unsent, and hangs up', async () => {
    const [proxy, { url }, controller] = [await startHttpProxy(), await serve(), new AbortController()];
    proxy.answer = '';
    const failure = send(proxy.url, url, { signal: controller.signal }).catch((thrown) => thrown);
    await expect.poll(() => proxy.asked).toHaveLength(1);
    controller.abort();
    expect(await failure).toMatchObject({ stage: 'unsent' });
    await expect.poll(() => proxy.sockets[0]?.resume().readableEnded).toBe(true);
  });

  it('a reply that is lost or late is an unknown outcome', async () => {
    const proxy = await startHttpProxy();
    const [broken, silent] = [await serve(({ socket }) => socket?.destroy()), await serve(() => {})];
    await expect(send(proxy.url, broken.url)).rejects.toMatchObject({ stage: 'sent' });
    await expect(send(proxy.url, silent.url, { readTimeout: 50 })).rejects.toMatchObject({ stage: 'sent' });
  });

  it('no error shows the credentials, and a proxy that is down is not passed by', async () => {
    const [proxy, { url, sockets }] = [await startHttpProxy(), await serve()];
    const wrong = await send(proxy.url.replace('hush', 'hush%'), url).catch((thrown) => thrown);
    await proxy.close();
    const down = await send(proxy.url, url).catch((thrown) => thrown);
    expect([wrong, down]).toMatchObject([
      { stage: 'unsent', message: expect.stringContaining('HTTP 407; check the user and password') },
      { stage: 'unsent', message: expect.stringContaining('to the proxy (ECONNREFUSED)') },
    ]);
    expect(inspect([wrong, down], { depth: null })).not.toMatch(/hush|Basic/);
    expect(sockets).toEqual([]);
  });
});

it.each([
  'socks5://a:hush@127.0.0.1',
  'a:hush@127.0.0.1:3128',
  'http://a:1#hush@127.0.0.1',
  'http://a:/hush@127.0.0.1',
])('the proxy %s is refused, without its password', (proxy) =>
  expect(() => dialWith(proxy)).toThrow(/^BELFRY_OUTBOUND_PROXY: (?!.*hush)/),
);

it('a bad exception is refused', () => {
  expect(() => dialWith('http://127.0.0.1', { BELFRY_OUTBOUND_NO_PROXY: '.a.test' })).toThrow(
    'BELFRY_OUTBOUND_NO_PROXY: cannot use ".a.test"',
  );
});
