import { describe, expect, it } from 'vitest';
import { limits } from '../../../../schemas/limits.js';
import { askConfirmUrl } from '../../../../shared/features/http/confirm.js';
import { confirmRequest } from '../../../../shared/features/http/request.js';
import { RequestTemplates } from '../../../../shared/features/http/templates.js';
import { OutboundClient } from '../../../../shared/platform/outbound/client.js';
import { createDial } from '../../../../shared/platform/outbound/dial.js';
import { message, runWith } from '../../../support/attempt.js';
import { serve } from '../../platform/outbound/loopback.js';
import { caller, secret } from './call.js';

const call = caller({ BELFRY_SECRET_LINES: 'two\nlines' });

describe('http', () => {
  it('posts the run, with every digit and its identity', async () => {
    const { url, requests } = await serve();
    await call({ url });
    const headers = {
      'content-type': 'application/json',
      'idempotency-key': expect.stringMatching(/^\w{32}$/),
      'belfry-run-id': '7',
      'belfry-attempt': '2',
    };
    expect(requests).toMatchObject([{ method: 'POST', body: message, headers }]);
  });

  it.each([
    [{ method: 'GET' }, '', undefined],
    [{ body: '' }, '', 'text/plain; charset=utf-8'],
    [{ method: 'put', body: { id: 9007199254740993n } }, '{"id":9007199254740993}', 'application/json'],
    [{ body: '<a/>', headers: { 'content-type': 'text/xml' } }, '<a/>', 'text/xml'],
  ])('sends the body of %o', async (params, body, type) => {
    const { url, requests } = await serve();
    await call({ url, ...params });
    expect([requests[0]?.body, requests[0]?.headers['content-type']]).toEqual([body, type]);
  });

  it.each([
    ['{"id":9007199254740993}', '{"id":9007199254740993}'],
    ['done', '"done"'],
    ['', 'null'],
  ])('makes the reply %j its output', async (body, output) => {
    const { url } = await serve((response) => response.end(body));
    expect(await call({ url })).toMatchObject({ kind: 'succeeded', output });
  });

  it.each([limits.outputBytes, limits.outputBytes * 4])('succeeds without output on %i bytes of text', async (size) => {
    const { url } = await serve((response) => response.end('x'.repeat(size)));
    expect(await call({ url })).toMatchObject({
      kind: 'succeeded',
      output: null,
      outputFault: expect.stringContaining('over 256 KiB'),
      lines: [{ level: 'warn', line: expect.stringMatching(/^The reply is over 256 KiB/) }],
    });
  });

  it.each([
    [408, false],
    [429, false],
    [500, false],
    [504, false],
    [302, true],
    [404, true],
  ])('takes %i as a failure, permanent: %s', async (status, permanent) => {
    const { url } = await serve((response) => response.writeHead(status).end('why'));
    const error = expect.stringMatching(`^HTTP ${status}.*: why$`);
    expect(await call({ url, awaitResult: true })).toMatchObject({ kind: 'failed', permanent, error });
  });

  it('passes on the Retry-After of a 503, which is still an outage', async () => {
    const { url } = await serve((response) => response.writeHead(503, { 'retry-after': '7' }).end());
    expect(await call({ url })).toMatchObject({ permanent: false, retryAfter: 7000, target: 'failing' });
  });

  it('retries a refused connection, and a secret that is not set', async () => {
    const { url, close } = await serve();
    await close();
    expect(await call({ url })).toMatchObject({ kind: 'failed', permanent: false });
    const error = expect.stringContaining('BELFRY_SECRET_NONE');
    expect(await call({ url, body: secret('NONE') })).toMatchObject({ permanent: false, error });
  });

  it('does not know the outcome after a broken or silent connection', async () => {
    const [broken, silent] = [await serve((response) => response.destroy()), await serve(() => {})];
    expect(await call({ url: broken.url })).toMatchObject({ kind: 'unknown' });
    expect(await call({ url: silent.url, readTimeout: '50ms' })).toMatchObject({ kind: 'unknown' });
  });

  it('fails for good on a denied target, or a secret that does not fit its place', async () => {
    const { url, sockets } = await serve();
    expect(await caller({ BELFRY_OUTBOUND_DENY: '127.0.0.0/8' })({ url })).toMatchObject({ permanent: true });
    for (const [field, params] of Object.entries({
      'headers.a': { url, headers: { a: secret('LINES') } },
      url: { url: secret('LINES') },
    })) {
      expect(await call(params)).toMatchObject({ permanent: true, error: expect.stringContaining(`params.${field}:`) });
    }
    expect(sockets).toEqual([]);
  });

  it('hands the run over', async () => {
    const { url } = await serve((response) => response.writeHead(202).end());
    expect(await call({ url, awaitResult: true, heartbeatTimeout: '1m' })).toMatchObject({
      kind: 'handed-over',
      heartbeatTimeout: 60_000,
    });
  });

  it.each([
    ['a job with the defaults', {}, 2],
    ['onUnknown: confirm', { job: { onUnknown: 'confirm' } }, 3],
    ['onUnknown: fail', { job: { onUnknown: 'fail' } }, 3],
    ['a job without retries', { job: { retry: { delays: [] } } }, 3],
    ['a last attempt', { run: { retries: 3 } }, 3],
  ])(
    'loses nothing to a dead connection, and keeps one only where it may repeat: %s',
    async (_what, options, opened) => {
      const { url, sockets, requests } = await serve();
      for (const _ of [1, 2]) await call({ url }, options);
      for (const socket of sockets) socket.destroy();
      expect(await call({ url }, options)).toMatchObject({ kind: 'succeeded' });
      expect([sockets.length, requests.length]).toEqual([opened, 3]);
    },
  );
});

describe('the confirmer of http', () => {
  const client = new OutboundClient(createDial({ allow: [], deny: [] }));
  const confirm = (params: { url: string; confirmUrl: string; headers?: Record<string, string> }) => {
    const run = runWith(params);
    const request = confirmRequest(run, params, new RequestTemplates(run, 'UTC', String));
    return askConfirmUrl(client, { ...request, maxBytes: 1000, signal: run.signal });
  };

  it('names the attempt, and reads the answer with every digit', async () => {
    const answer = '{"outcome":"SUCCEEDED","output":9007199254740993,"error":null,"more":1}';
    const { url, requests } = await serve((response) => response.end(answer));
    const confirmation = await confirm({ url, confirmUrl: `${url}/status?a=b%20c`, headers: { token: 't' } });
    expect(confirmation).toEqual({ outcome: 'succeeded', output: 9007199254740993n, error: null });
    const asked = expect.stringContaining(
      '/status?a=b%20c&runId=7&job=orders.close&key=%E8%AE%A2%E5%8D%95-1&attempt=2',
    );
    expect(requests).toMatchObject([
      { method: 'GET', url: asked, headers: { token: 't', 'idempotency-key': 'once-7' } },
    ]);
  });

  it("keeps the job's headers from another origin", async () => {
    const target = await serve();
    const { url, requests } = await serve((response) =>
      response.end('{"outcome":"failed","permanent":true,"error":"no"}'),
    );
    const confirmation = await confirm({ url: target.url, confirmUrl: url, headers: { token: 't' } });
    expect(confirmation).toEqual({ outcome: 'failed', permanent: true, error: 'no' });
    expect(requests[0]?.headers).not.toHaveProperty('token');
  });

  it.each([
    [404, '{"outcome":"failed"}', 'HTTP 404'],
    [200, '<html>', 'not JSON'],
    [200, '{"outcome":"maybe"}', 'outcome: must be one of'],
  ])('takes %i %s as no answer', async (status, body, complaint) => {
    const { url } = await serve((response) => response.writeHead(status).end(body));
    await expect(confirm({ url, confirmUrl: url })).rejects.toThrow(complaint);
  });
});
