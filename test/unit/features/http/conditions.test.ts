import { describe, expect, it } from 'vitest';
import { limits } from '../../../../schemas/limits.js';
import { serve } from '../../platform/outbound/loopback.js';
import { caller, secret } from './call.js';

const token = 'hush/hush  hush';
const call = caller({ BELFRY_SECRET_A: token });
const byCode = { succeedsIf: 'body.code == 0', permanentIf: 'body.code == 4001' };

async function outcomeOf(params: object, status: number, body: string, { headers = {}, job = {} } = {}) {
  const { url } = await serve((response) => response.writeHead(status, headers).end(body));
  return call({ url, ...params }, { job });
}

const inOneWord = ({ kind, permanent }: { kind: string; permanent?: boolean }) => (permanent ? 'permanent' : kind);

describe('the conditions', () => {
  it.each([
    [byCode, 200, '{"code":0}', 'succeeded'],
    [byCode, 200, '\uFEFF{"code":0.0}', 'succeeded'],
    [byCode, 200, '{"code":500}', 'failed'],
    [byCode, 200, '{"code":4001}', 'permanent'],
    [byCode, 500, '{"code":4001}', 'permanent'],
    [byCode, 500, '{"code":0}', 'failed'],
    [byCode, 502, '<html>', 'failed'],
    [byCode, 400, '{"code":500}', 'permanent'],
    [{ ...byCode, awaitResult: true }, 202, '{"code":500}', 'failed'],
    [{ ...byCode, awaitResult: true }, 202, '{"code":0}', 'handed-over'],
    [{ succeedsIf: 'status in [200, 409]' }, 409, '', 'succeeded'],
    [{ succeedsIf: 'status in [200, 409]' }, 404, '', 'permanent'],
    [{ succeedsIf: 'status == 204 || body.ok' }, 204, '', 'succeeded'],
    [{ succeedsIf: 'status == 204 || body.ok' }, 503, '<html>', 'failed'],
    [{ succeedsIf: 'body.contains("OK")' }, 200, 'OK\n', 'succeeded'],
    [{ succeedsIf: 'body.id == 9007199254740993' }, 200, '{"id":9007199254740993}', 'succeeded'],
    [{ succeedsIf: 'body.id == 9007199254740993' }, 200, '{"id":9007199254740992}', 'failed'],
    [{ permanentIf: 'body.error.code == 7' }, 200, '{"error":{"code":7}}', 'permanent'],
    [{ permanentIf: 'body.error.code == 7' }, 200, '{"error":null}', 'succeeded'],
    [{ permanentIf: 'body.error.code == 7' }, 204, '', 'succeeded'],
  ])('%j take %i %j as %s', async (params, status, body, expected) => {
    expect(inOneWord(await outcomeOf(params, status, body))).toBe(expected);
  });

  it("read a header in any letter case, and the reply's character set", async () => {
    const succeedsIf = 'headers["X-Result"] == "ok" && "X-RESULT" in headers && body.word == "Ã©"';
    const headers = { 'x-result': 'ok', 'content-type': 'application/json; charset=iso-8859-1' };
    expect(await outcomeOf({ succeedsIf }, 200, '{"word":"é"}', { headers })).toMatchObject({ kind: 'succeeded' });
  });

  it.each([
    [byCode, 429],
    [{ succeedsIf: 'status < 500' }, 429],
    [{ permanentIf: 'status >= 400' }, 429],
    [byCode, 200],
  ])('%j leave the Retry-After of a %i standing', async (params, status) => {
    const outcome = await outcomeOf(params, status, '{"code":1}', { headers: { 'retry-after': '7' } });
    expect(outcome).toMatchObject({ kind: 'failed', permanent: false, retryAfter: 7000 });
  });

  it('read a reply that is too large to keep', async () => {
    const body = `{"rows":"${'x'.repeat(limits.outputBytes)}","code":0}`;
    expect(await outcomeOf(byCode, 200, body)).toMatchObject({ kind: 'succeeded', output: null });
  });

  it.each([
    [byCode, '{"ok":true}', 'succeedsIf', 'No such key: code): {"ok":true}'],
    [byCode, '<html>', 'succeedsIf', 'the body is not JSON): <html>'],
    [byCode, `${'['.repeat(99)}${']'.repeat(99)}`, 'succeedsIf', 'the body is nested too deep'],
    [{ succeedsIf: 'body.ok' }, '{"ok":1}', 'succeedsIf', 'neither true nor false'],
    [{ permanentIf: 'body.code > 4000' }, '{"code":"4001"}', 'permanentIf', 'no such overload'],
  ])('%j cannot judge %j, and the work is not done again', async (params, body, field, words) => {
    const outcome = await outcomeOf(params, 200, body);
    expect(outcome).toMatchObject({ permanent: true, error: expect.stringContaining(words) });
    expect(outcome.error).toContain(`HTTP 200 (${field} cannot judge this reply, so the work may have been done: `);
    expect(await outcomeOf(params, 200, body, { job: { onUnknown: 'confirm' } })).toMatchObject({ kind: 'unknown' });
  });
});

describe('a failure', () => {
  it.each([
    [200, '{"code": 500}', 'HTTP 200 (succeedsIf is false): {"code": 500}'],
    [200, '{"code":4001,"msg":"\\u5931\\u8d25"}', 'HTTP 200 (permanentIf is true): {"code":4001,"msg":"失败"}'],
    [502, `<html>\r\n  <h1>${'x'.repeat(5000)}`, `HTTP 502: <html> <h1>${'x'.repeat(988)}…`],
    [401, `bad ${token}`, 'HTTP 401: bad [secret]'],
    [401, JSON.stringify({ bad: token }).replace('/', '\\/'), 'HTTP 401: {"bad":"[secret]"}'],
    [401, `${'x'.repeat(990)}${token}`, `HTTP 401: ${'x'.repeat(990)}[secret]`],
  ])('shows the status %i and the start of the body, with no secret (%#)', async (status, body, error) => {
    expect(await outcomeOf({ ...byCode, headers: { a: secret('A') } }, status, body)).toMatchObject({ error });
  });
});
