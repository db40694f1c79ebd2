import { describe, expect, it } from 'vitest';
import { limits } from '../../../../schemas/limits.js';
import { verdictOf } from '../../../../shared/core/handlers/handler.js';
import { askConfirmUrl } from '../../../../shared/features/http/confirm.js';
import { OutboundClient } from '../../../../shared/platform/outbound/client.js';
import { createDial } from '../../../../shared/platform/outbound/dial.js';
import { message, runner, runWith } from '../../../support/attempt.js';
import { serve } from '../../platform/outbound/loopback.js';

const { attempt, failure } = runner();

describe('http', () => {
  it('posts the run, with every digit and its identity', async () => {
    const { url, requests } = await serve();
    await attempt('http', runWith({ url }));
    const headers = {
      'content-type': 'application/json',
      'idempotency-key': 'once-7',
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
    await attempt('http', runWith({ url, ...params }));
    expect([requests[0]?.body, requests[0]?.headers['content-type']]).toEqual([body, type]);
  });

  it('keeps an idempotency key that is not ASCII distinct', async () => {
    const { url, requests } = await serve();
    await attempt('http', runWith({ url }, { idempotencyKey: 'a:单' }));
    expect(requests[0]?.headers['idempotency-key']).toBe('a:%E5%8D%95');
  });

  it.each([
    ['{"id":9007199254740993}', { id: 9007199254740993n }],
    ['done', 'done'],
    ['', null],
  ])('makes the reply %j its output', async (body, output) => {
    const { url } = await serve((response) => response.end(body));
    expect(await attempt('http', runWith({ url }))).toEqual(output);
  });

  it.each([limits.outputBytes, limits.outputBytes * 4])('succeeds without output on %i bytes of text', async (size) => {
    const { url } = await serve((response) => response.end('x'.repeat(size)));
    const run = runWith({ url });
    expect(verdictOf(await attempt('http', run))).toMatchObject({ kind: 'output-dropped' });
    expect(run.logs).toEqual([expect.stringMatching(/^warn The reply is over 256 KiB/)]);
  });

  it.each([
    [408, 'plain'],
    [429, 'plain'],
    [500, 'plain'],
    [504, 'plain'],
    [302, 'permanent'],
    [404, 'permanent'],
  ])('takes %i as a %s failure', async (status, kind) => {
    const { url } = await serve((response) => response.writeHead(status).end('why'));
    const message = expect.stringMatching(`^HTTP ${status}.*: why$`);
    expect(await failure('http', runWith({ url, awaitResult: true }))).toEqual({ kind, message });
  });

  it('passes on Retry-After', async () => {
    const { url } = await serve((response) => response.writeHead(503, { 'retry-after': '7' }).end());
    expect(await failure('http', runWith({ url }))).toMatchObject({ kind: 'retry-after', delay: 7000 });
  });

  it('retries a refused connection', async () => {
    const { url, close } = await serve();
    await close();
    expect(await failure('http', runWith({ url }))).toMatchObject({ kind: 'plain' });
  });

  it('does not know the outcome after a broken or silent connection', async () => {
    const [broken, silent] = [await serve((response) => response.destroy()), await serve(() => {})];
    expect(await failure('http', runWith({ url: broken.url }))).toMatchObject({ kind: 'unknown' });
    expect(await failure('http', runWith({ url: silent.url, readTimeout: '50ms' }))).toMatchObject({ kind: 'unknown' });
  });

  it('fails for good on a denied target or bad parameters', async () => {
    const { url, sockets } = await serve();
    const denying = runner({ BELFRY_OUTBOUND_DENY: '127.0.0.0/8' });
    expect(await denying.failure('http', runWith({ url }))).toMatchObject({ kind: 'permanent' });
    expect(await failure('http', runWith({ url, headers: { a: 'two\nlines' } }))).toEqual({
      kind: 'permanent',
      message: expect.stringContaining('params.headers.a'),
    });
    expect(sockets).toEqual([]);
  });

  it('hands the run over', async () => {
    const { url } = await serve((response) => response.writeHead(202).end());
    const result = await attempt('http', runWith({ url, awaitResult: true, heartbeatTimeout: '1m' }));
    expect(verdictOf(result)).toEqual({ kind: 'hand-over', heartbeatTimeout: 60_000 });
  });
});

describe('the confirmer of http', () => {
  const client = new OutboundClient(createDial({ allow: [], deny: [] }));
  const confirm = (params: Record<string, unknown>) => askConfirmUrl(client, runWith(params), params);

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

  it('leaves a job without confirmUrl to a person', async () => {
    const { url, sockets } = await serve();
    await expect(confirm({ url })).rejects.toThrow('a person');
    expect(sockets).toEqual([]);
  });
});
