import { expect, test } from 'vitest';
import { replaceDayIfNewer } from '../../shared/features/kubernetes/snapshot/snapshots.js';
import { freshEnvironment } from '../support/environment.js';
import { Product } from '../support/product.js';
import { openTestRuntime } from '../support/rig.js';
import { pod, workload } from '../support/snapshot-rows.js';
import { patiently, runTo, withHandlers } from './server.js';

// All that the first team owns has "hush" in its name.
const date = new Date().toISOString().slice(0, 10);
const trigger = { cron: '0 0 * * *', timezone: 'UTC' };
const canary = { percent: 0, queue: 'hush' };
const hushJob = { key: 'hush.job', handler: 'stumble', trigger, canary, retry: { delays: [] } };

const hushRota = { name: 'hush-rota', people: [{ name: 'Ana' }], every: '1d', startAt: '2026-01-01T00:00Z' };
const feed =
  '<rss version="2.0"><channel><item><title>hush</title><link>https://a.example/</link></item></channel></rss>';

/** A body that would be accepted, for each route that needs one. */
const bodies: Record<string, unknown> = {
  'POST /jobs': { key: 'hush.new', handler: 'echo' },
  'PUT /jobs/{key}': { ...hushJob, name: 'Renamed' },
  'POST /jobs/{key}/postpone': { by: '1h' },
  'POST /jobs/{key}/backfill': { from: new Date(Date.now() - 86_400_000).toISOString(), to: new Date().toISOString() },
  'POST /jobs/{key}/rerun': { from: date },
  'PUT /jobs/{key}/cron': { cron: '@daily' },
  'PUT /jobs/{key}/timers/{timerKey}': { in: '1h' },
  'POST /runs/{id}/result': { outcome: 'succeeded', attempt: 1 },
  'POST /commands': [{ type: 'stop', job: 'hush.job' }],
  'POST /events/{topic}': { id: 1 },
  'POST /apply': { jobs: [{ key: 'hush.applied', handler: 'echo' }] },
  'POST /definitions/check': { key: 'other.job', handler: 'echo' },
  'POST /schedules/preview': { trigger },
  'PUT /calendars/{name}': { daysOff: [date] },
  'PUT /channels/{name}': { type: 'file' },
  'PUT /lists/{list}': { title: 'News' },
  'POST /lists/{list}/subscribers': 'email\nnew@example.com',
  'PUT /pools/{name}': { members: ['http://127.0.0.1:1'] },
  'POST /pools/{name}/members': { url: 'http://127.0.0.1:2' },
  'POST /runs/retry': { all: true },
  'POST /silences': { prefix: 'hush.', for: '1h', reason: 'hush' },
  'PUT /rotas/{name}': hushRota,
  'POST /rotas/{name}/overrides': { name: 'Ana', from: hushRota.startAt, until: '2999-01-01T00:00Z' },
  'POST /jobs/stop': { prefix: 'hush.' },
  'POST /jobs/start': { all: true },
  'POST /dead-letters/replay': { all: true },
  'POST /dead-letters/delete': { all: true, dryRun: true },
  'POST /digests/preview': { key: 'hush.news', handler: 'digest', params: { sources: [{ content: feed }] } },
  'POST /tokens': { name: 'made', role: 'viewer' },
  'POST /attempts/claim': { worker: 'w', requestId: 'r', handlers: ['pulled'], max: 0 },
  'POST /attempts/heartbeat': { worker: 'w', attempts: [] },
  'POST /attempts/finish': { worker: 'w', results: [] },
  'POST /attempts/previous': { worker: 'w', runId: '1', attempt: 1 },
  'POST /attempts/spawned': { worker: 'w', runId: '1', attempt: 1 },
};

const queries: Record<string, string> = {
  'DELETE /pools/{name}/members': '?url=http://127.0.0.1:2',
  'DELETE /rotas/{name}/overrides': '?person=Ana',
};

/** With what they answer a worker's token, in this order. Every other route must refuse it. */
const openToWorkers: Record<string, number> = {
  'POST /attempts/claim': 200,
  'POST /attempts/heartbeat': 200,
  'POST /attempts/finish': 200,
  'POST /attempts/previous': 409,
  'POST /attempts/spawned': 409,
  'POST /commands': 200,
  'POST /jobs': 201,
  'PUT /jobs/{key}': 200,
  'POST /jobs/{key}/run': 200,
  'PUT /jobs/{key}/timers/{timerKey}': 200,
  'DELETE /jobs/{key}/timers/{timerKey}': 200,
};

/** These change nothing. */
const postsOfViewers = ['POST /definitions/check', 'POST /schedules/preview', 'POST /jobs/{key}/try'];

/** These answer another team, with nothing of the first. Every other route must refuse it. */
const listsOfTheirOwn = [
  ...['jobs', 'runs', 'dead-letters', 'export', 'channels', 'lists', 'reports', 'snapshots', 'audit', 'diagnosis'],
  ...['overview/attention', 'overview/upcoming', 'pools', 'incidents', 'silences', 'rotas'],
].map((path) => `GET /${path}`);
const otherAnswers: Record<string, unknown> = {
  'GET /calendars': expect.any(Object),
  'GET /channel-types': expect.any(Object),
  'GET /workers': expect.any(Object),
  'GET /overview/activity': { points: Array(48).fill({ succeeded: 0, failed: 0 }) },
  'POST /definitions/check': { issues: [] },
  'POST /schedules/preview': expect.any(Object),
  'POST /runs/retry': { retried: 0 },
  'POST /jobs/stop': { stopped: 0, failed: 0 },
  'POST /jobs/start': { started: 0, failed: 0 },
  'POST /dead-letters/replay': { replayed: 0, failed: 0 },
  'POST /dead-letters/delete': { matched: 0 },
  'GET /handlers': expect.any(Object),
  'POST /commands': [{ ok: false, error: { code: 'forbidden' } }],
  'POST /events/{topic}': { jobs: 0, runs: 0 },
};

async function startWithHush() {
  const settings = await freshEnvironment();
  const runtime = await openTestRuntime(settings);
  const day = { snapshotDate: date, job: 'hush.k8s', runId: 1, takenAt: Date.now(), clusters: ['main'] };
  await replaceDayIfNewer(
    runtime.store,
    { ...day, workloads: [workload('hush')], pods: [pod('hush')] },
    new AbortController().signal,
  );
  await runtime.close();

  const server = await Product.start(settings, ...withHandlers);
  await server.call('POST', '/apply', {
    calendars: [{ name: 'office' }],
    rotas: [hushRota],
    pools: [{ name: 'hush-pool', members: ['http://127.0.0.1:1'] }],
    channels: [{ name: 'hush-room', type: 'file' }],
    jobs: [
      hushJob,
      { key: 'hush.unserved', handler: 'nobody' },
      { key: 'hush.event', handler: 'echo', trigger: { event: { topic: 'orders', key: 'data.id' } } },
      {
        key: 'hush.news',
        handler: 'digest',
        params: { sources: [{ content: feed }], deliver: [{ channel: 'hush-room' }] },
      },
    ],
  });
  await server.call('PUT', '/lists/hush-readers/subscribers/hush@example.com');
  await server.call('POST', '/events/orders', { hush: 'no id' });
  await server.issue({ name: 'hush', role: 'operator', prefixes: ['hush.'] });
  const [run, report] = [await runTo(server, 'failed', 'hush.job'), await runTo(server, 'succeeded', 'hush.news')];
  const [letter] = (await server.call('GET', '/dead-letters')).items;
  const [incident] = (await server.call('GET', '/incidents?job=hush.job')).items;
  const silence = await server.call('POST', '/silences', bodies['POST /silences']);
  const values: Record<string, string> = {
    ...{
      jobs: 'hush.job',
      timers: 'timer',
      runs: run,
      events: 'orders',
      'dead-letters': letter.id,
      calendars: 'office',
    },
    ...{
      channels: 'hush-room',
      lists: 'hush-readers',
      subscribers: 'hush@example.com',
      reports: report,
      snapshots: date,
      tokens: 'hush',
      pools: 'hush-pool',
      incidents: incident.id,
      silences: silence.id,
      rotas: 'hush-rota',
    },
  };
  const send = async (route: string, token?: string) => {
    const [method, path = ''] = route.split(' ');
    const body = bodies[route];
    const query = queries[route] ?? '';
    const response = await fetch(
      `${server.url}/api/v1${path.replace(/([\w-]+)\/\{\w+\}/g, (_, kind) => `${kind}/${values[kind]}`)}${query}`,
      {
        method,
        headers: token ? { authorization: `Bearer ${token}` } : {},
        body: typeof body === 'object' ? JSON.stringify(body) : (body as string | undefined),
      },
    );
    return { status: response.status, text: await response.text() };
  };
  return { server, send };
}

test(
  'every route in the OpenAPI document is shut to no token, to a role that lacks the right, and to another team',
  patiently,
  async () => {
    const { server, send } = await startWithHush();
    const { paths } = (await (await fetch(`${server.url}/openapi.json`)).json()) as { paths: Record<string, object> };
    const routes = Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace('/api/v1', '')}`),
    );
    expect(routes).toEqual(
      expect.arrayContaining([...Object.keys({ ...bodies, ...otherAnswers, ...openToWorkers }), ...listsOfTheirOwn]),
    );
    const viewer = await server.issue({ name: 'viewer', role: 'viewer' });
    const other = await server.issue({ name: 'other', role: 'operator', prefixes: ['other.'] });
    const worker = await server.issue({ name: 'worker', role: 'worker' });
    const otherWorker = await server.issue({ name: 'other-worker', role: 'worker', prefixes: ['other.'] });
    const failures = async () =>
      (await server.call('GET', '/overview/activity')).points.map(({ failed }: { failed: number }) => failed);
    await expect.poll(failures).toContain(1);
    const holdings = async () => [
      await Promise.all(['/export', '/lists', '/dead-letters', '/pools'].map((path) => server.call('GET', path))),
      (await server.runs()).filter(({ job }) => job.startsWith('hush.')),
    ];
    const before = await holdings();

    for (const route of routes) {
      expect.soft((await send(route)).status, `${route}, with no token`).toBe(401);

      const isReading = (route.startsWith('GET') && route !== 'GET /tokens') || postsOfViewers.includes(route);
      const seen = await send(route, viewer.token);
      expect.soft(seen.status, `${route}, as a viewer: ${seen.text}`).toBe(isReading ? 200 : 403);

      if (!(route in openToWorkers))
        expect.soft((await send(route, worker.token)).status, `${route}, as a worker`).toBe(403);
      else if (route.includes('/jobs'))
        expect.soft((await send(route, otherWorker.token)).status, `${route}, as another team's worker`).toBe(403);

      const { status, text } = await send(route, other.token);
      const told = `${route}, as another team: ${text}`;
      if (listsOfTheirOwn.includes(route)) {
        expect.soft(seen.text, `${route} has nothing to hide`).toContain('hush');
        // The audit shows them their own refused requests.
        const shown =
          route === 'GET /audit'
            ? JSON.stringify(JSON.parse(text).items.filter(({ actor }: { actor: string }) => actor !== 'other'))
            : text;
        expect.soft([status, shown], told).toEqual([200, expect.not.stringContaining('hush')]);
      } else if (route in otherAnswers)
        expect
          .soft({ answer: JSON.parse(text), isOk: status < 300 }, told)
          .toMatchObject({ answer: otherAnswers[route], isOk: true });
      else expect.soft([403, 404], told).toContain(status);
    }
    expect(await holdings()).toEqual(before);

    for (const [route, expected] of Object.entries(openToWorkers)) {
      const { status, text } = await send(route, worker.token);
      expect.soft(status, `${route}, as a worker: ${text}`).toBe(expected);
    }

    // So it was the token that each refusal was for, and not the request. What holds others is deleted last.
    const deletions = routes.filter((route) => route.startsWith('DELETE')).reverse();
    for (const route of [...routes.filter((each) => !deletions.includes(each)), ...deletions]) {
      const { status, text } = await send(route, 'test-token');
      expect.soft([200, 201, 202, 409], `${route}, as the admin: ${text}`).toContain(status);
    }
  },
);
