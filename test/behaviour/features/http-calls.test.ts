import Fastify from 'fastify';
import { expect, it, onTestFinished } from 'vitest';
import { parseJson } from '../../../schemas/json.js';
import { registerApi } from '../../../services/api/api.js';
import { startRunner } from '../../../services/runner/runner.js';
import { Rig } from '../../support/rig.js';
import { startTarget } from '../../support/target.js';

const headers = { Authorization: `Bearer \${secret:SHOP}`, 'X-Shop': '{{ input.shop }}' };

it("a pool's member gets the rendered request, and only a run that can be filled reaches it", async () => {
  const rig = await Rig.open({ BELFRY_SECRET_SHOP: 'hush-hush' });
  const target = await startTarget(({ url }, response) => response.end(`{"code":${url.includes('bad') ? 4001 : 0}}`));
  const conditions = { succeedsIf: 'body.code == 0', permanentIf: 'body.code == 4001' };
  const params = { pool: 'shop', path: '{{ input.id }}/close', headers, body: { id: '{{ input.id }}' }, ...conditions };
  await rig.apply({
    pools: [{ name: 'shop', members: [`${target.url}/v1`] }],
    jobs: [{ key: 'a', handler: 'pool', params }],
  });
  for (const id of ['a/b', 'bad', '..']) await rig.send('run', 'a', { input: { id, shop: 7 } });
  rig.keep(await startRunner(rig.runtime, { handlers: {}, allowShell: false }));
  await expect
    .poll(() => rig.runs('a'))
    .toMatchObject([
      { state: 'succeeded', output: { code: 0 } },
      { state: 'failed', attempt: 1, error: 'HTTP 200 (permanentIf is true): {"code":4001}' },
      { state: 'failed', attempt: 1, error: 'params.path: {{ input.id }} is "..", which would name another path' },
    ]);
  expect(target.calls.sort((left, right) => left.url.localeCompare(right.url))).toMatchObject([
    { url: '/v1/a%2Fb/close', headers: { authorization: 'Bearer hush-hush', 'x-shop': '7' }, text: '{"id":"a/b"}' },
    { url: '/v1/bad/close' },
  ]);
});

it("a reply that cannot be judged is asked about, at a confirmUrl and with headers that have the run's values", async () => {
  const rig = await Rig.open({ BELFRY_SECRET_SHOP: 'hush-hush' });
  const target = await startTarget(({ url }, response) => response.end(url === '/' ? 'OK' : '{"outcome":"succeeded"}'));
  const params = { url: target.url, confirmUrl: `${target.url}/{{ input.id }}`, headers, succeedsIf: 'body.code == 0' };
  await rig.add('a', { handler: 'http', onUnknown: 'confirm', params });
  await rig.send('run', 'a', { input: { id: 9007199254740993n, shop: 7 } });
  rig.keep(await startRunner(rig.runtime, { handlers: {}, allowShell: false }));
  await expect.poll(() => rig.states('a')).toEqual([expect.stringMatching(/unconfirmed|succeeded/)]);
  await rig.pass('5s');
  await expect.poll(() => rig.runs('a')).toMatchObject([{ state: 'succeeded', attempt: 1 }]);
  expect(target.calls).toMatchObject([
    { url: '/' },
    {
      url: expect.stringMatching(/^\/9007199254740993\?runId=/),
      headers: { authorization: 'Bearer hush-hush', 'x-shop': '7' },
    },
  ]);
});

it('a try shows the request, and sends nothing, fills no secret and makes no run', async () => {
  const rig = await Rig.open({ BELFRY_SECRET_SHOP: 'hush-hush' });
  const target = await startTarget();
  const server = Fastify();
  onTestFinished(() => server.close());
  await registerApi(server, rig.runtime, { token: 'test-token', isReady: () => true });
  const attempt = async (job: string, payload: string) => {
    const request = { url: `/api/v1/jobs/${job}/try`, headers: { authorization: 'Bearer test-token' }, payload };
    const { statusCode, body } = await server.inject({ method: 'POST', ...request });
    return [statusCode, parseJson(body)];
  };
  await rig.add('a', { handler: 'http', params: { url: `${target.url}/{{ key }}`, headers, body: '{{ input }}' } });
  await rig.add('own');
  const request = {
    method: 'POST',
    url: `${target.url}/a%20b`,
    headers: { ...headers, 'X-Shop': '9007199254740993', 'Content-Type': 'application/json' },
    body: '{"shop":9007199254740993}',
  };
  expect(await attempt('a', '{"key":"a b","input":{"shop":9007199254740993}}')).toMatchObject([200, { request }]);
  expect(await attempt('a', '{}')).toMatchObject([400, { issues: [{ field: 'params.headers.X-Shop' }] }]);
  expect(await attempt('own', '')).toEqual([200, { job: 'own', handler: 'work', request: null }]);
  expect(await attempt('none', '')).toMatchObject([404, {}]);
  expect([target.calls, await rig.runs('a')]).toEqual([[], []]);
});
