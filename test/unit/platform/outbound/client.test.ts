import { createServer } from 'node:net';
import { inspect } from 'node:util';
import { gzipSync } from 'node:zlib';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { OutboundClient, type OutboundRequest } from '../../../../shared/platform/outbound/client.js';
import { createDial } from '../../../../shared/platform/outbound/dial.js';
import { connectDirect } from '../../../../shared/platform/outbound/direct.js';
import { listen, serve } from './loopback.js';

function send(url: string, request: Partial<OutboundRequest> = {}, dial = createDial({ allow: [], deny: [] })) {
  const { signal } = new AbortController();
  return new OutboundClient(dial).send({ url, method: 'POST', maxBytes: 1000, signal, ...request });
}

afterEach(() => vi.unstubAllEnvs());

describe('a request', () => {
  it('goes byte for byte, framed by its body', async () => {
    const { url, requests } = await serve((response) => response.writeHead(418, { 'X-Pot': 'tea' }).end('no'));
    const headers = { 'Content-Type': 'text/plain', 'content-type': 'application/json', 'Content-Length': '1' };
    const reply = await send(url, { body: ' {é ', headers });
    expect(requests).toMatchObject([{ body: ' {é ', headers: { 'content-type': 'application/json' } }]);
    expect(reply).toMatchObject({
      status: 418,
      headers: { 'x-pot': 'tea' },
      body: Buffer.from('no'),
      truncated: false,
    });
  });

  it('follows no redirect and ignores HTTP_PROXY', async () => {
    const other = await serve();
    const { url } = await serve((response) => response.writeHead(302, { location: other.url }).end());
    for (const name of ['http_proxy', 'HTTP_PROXY']) vi.stubEnv(name, other.url);
    for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, '');
    expect((await send(url)).status).toBe(302);
    expect(other.sockets).toEqual([]);
  });

  it('takes timeouts longer than a timer can hold', async () => {
    const { url } = await serve();
    expect((await send(url, { connectTimeout: 2 ** 32, readTimeout: 2 ** 32 })).status).toBe(200);
  });

  it('stops reading at the bound, and hangs up', async () => {
    const { url, sockets } = await serve((response) => response.write('x'.repeat(1001)));
    expect(await send(url)).toMatchObject({ body: Buffer.alloc(1000, 'x'), truncated: true });
    await expect.poll(() => sockets[0]?.destroyed).toBe(true);
  });

  it('bounds the reply after decompressing it', async () => {
    const packed = gzipSync(Buffer.alloc(500_000, 'x'));
    const { url } = await serve((response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(packed));
    expect(await send(url)).toMatchObject({ body: Buffer.alloc(1000, 'x'), truncated: true });
  });
});

describe('a failure', () => {
  it('is unsent when the connection is refused, and shows nothing of the address', async () => {
    const { url, close } = await serve();
    await close();
    const error = await send(`${url}/?token=hush`).catch((thrown) => thrown);
    expect(error).toMatchObject({ stage: 'unsent', message: 'Could not connect (ECONNREFUSED)' });
    expect(inspect(error, { depth: null })).not.toMatch(/hush|127\.0/);
  });

  it('is unsent when the TLS handshake stalls', async () => {
    const { port } = await listen(createServer());
    const failure = { stage: 'unsent', message: 'Could not connect within 50ms' };
    await expect(send(`https://127.0.0.1:${port}`, { connectTimeout: 50 })).rejects.toMatchObject(failure);
  });

  it('is unsent when aborted beforehand', async () => {
    const { url, sockets } = await serve();
    await expect(send(url, { signal: AbortSignal.abort() })).rejects.toMatchObject({ stage: 'unsent' });
    expect(sockets).toEqual([]);
  });

  describe.each([
    ['before the reply', ''],
    ['within the reply', 'HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf'],
  ])('%s', (_when, start) => {
    it('is sent when the connection breaks', async () => {
      const { url } = await serve(({ socket }) => socket?.end(start));
      await expect(send(url)).rejects.toMatchObject({ stage: 'sent' });
    });

    it('is sent when the target falls silent', async () => {
      const { url } = await serve(({ socket }) => socket?.write(start));
      const failure = { stage: 'sent', message: expect.stringContaining('silent for 100ms') };
      await expect(send(url, { readTimeout: 100 })).rejects.toMatchObject(failure);
    });

    it('is sent when aborted', async () => {
      const controller = new AbortController();
      const { url, sockets } = await serve(({ socket }) =>
        socket?.write(start, () => setTimeout(() => controller.abort(), 20)),
      );
      await expect(send(url, { signal: controller.signal })).rejects.toMatchObject({ stage: 'sent' });
      await expect.poll(() => sockets[0]?.destroyed).toBe(true);
    });
  });
});

describe('the guard', () => {
  it.each(['127.0.0.1', 'localhost', '127.1', '[::ffff:127.0.0.1]'])('refuses %s before connecting', async (host) => {
    const { port, sockets } = await serve();
    const dial = createDial({ allow: [], deny: ['127.0.0.0/8', '::1'] });
    const failure = { stage: 'refused', message: expect.stringContaining('BELFRY_OUTBOUND_DENY') };
    await expect(send(`http://${host}:${port}`, {}, dial)).rejects.toMatchObject(failure);
    expect(sockets).toEqual([]);
  });

  it('admits a name by the address it resolves to', async () => {
    const { port } = await serve();
    const dial = createDial({ allow: ['127.0.0.1'], deny: [] });
    expect((await send(`http://localhost:${port}`, {}, dial)).status).toBe(200);
  });

  it('judges the connected peer before a byte is written', async () => {
    const { port, sockets } = await listen(createServer((socket) => socket.resume()));
    const target = { host: 'localhost', port, addresses: ['127.0.0.1'] };
    await expect(connectDirect(() => 'no', target, new AbortController().signal)).rejects.toMatchObject({
      stage: 'refused',
    });
    await expect.poll(() => sockets[0]?.destroyed).toBe(true);
    expect(sockets[0]?.bytesRead).toBe(0);
  });

  it.each(['data:text/plain,hello', 'not an address'])('refuses %s', async (url) => {
    await expect(send(url)).rejects.toMatchObject({ stage: 'refused' });
  });
});
