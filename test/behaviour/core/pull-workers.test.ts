import { randomUUID } from 'node:crypto';
import { beforeEach, expect, test, vi } from 'vitest';
import { claimRequestSchema, finishRequestSchema, heartbeatRequestSchema } from '../../../schemas/attempts.js';
import { parse } from '../../../schemas/fields.js';
import { rootAccess } from '../../../shared/core/access/access.js';
import { planToken } from '../../../shared/core/access/issue.js';
import { insertToken, revokeToken } from '../../../shared/core/access/tokens.js';
import { applyCommands } from '../../../shared/core/commands/apply-commands.js';
import { requestFromHttp } from '../../../shared/core/commands/request.js';
import { liveWorkers } from '../../../shared/core/handlers/worker-registry.js';
import { WorkerProxy } from '../../../shared/core/pull/worker-proxy.js';
import { readLogs } from '../../../shared/core/runs/read-runs.js';
import { reachesNobody } from '../../../shared/features/alerts/owner-warnings.js';
import { Rig } from '../../support/rig.js';

// The process's clock stands still, like the rig's. Else the API stores its recent claims whenever half a second has
// passed, and a claim that does not wait skips the rows which that has locked.
beforeEach(() => void vi.spyOn(performance, 'now').mockReturnValue(performance.now()));

function openApi(rig: Rig): WorkerProxy {
  const api = new WorkerProxy(rig.runtime);
  rig.keep(api);
  return api;
}

function issue({ runtime }: Rig, prefix = 'a.') {
  const request = { name: randomUUID(), role: 'worker' as const, prefixes: [prefix] };
  return runtime.store.transaction((tx) => insertToken(tx, planToken(rootAccess, request, runtime.topics, tx.now)));
}

type Named = { runId: string; attempt: number };

/** A pull worker's calls, as the routes would make them. */
function workerAt(api: WorkerProxy, access: typeof rootAccess, name = 'w') {
  const caller = { access, name };
  const named = ({ runId, attempt }: Named, more: object) => [{ runId, attempt, ...more }];
  return {
    claim: (more: object = {}, gone = new AbortController().signal) => {
      const request = { worker: name, requestId: randomUUID(), handlers: ['work'], max: 10, ...more };
      return api.claim(caller, parse(claimRequestSchema, request), gone);
    },
    beat: async (run: Named, more: object = {}) => {
      const { attempts } = parse(heartbeatRequestSchema, { worker: name, attempts: named(run, more) });
      return (await api.heartbeat(caller, attempts))[0]?.reason;
    },
    finish: async (run: Named, more: object = {}) => {
      const body = { worker: name, results: named(run, { outcome: 'succeeded', ...more }) };
      return (await api.finish(caller, parse(finishRequestSchema, body).results))[0];
    },
  };
}

/** One run of the job `a.job`, and a worker that calls two processes of the API. */
async function open(definition: object = {}, input?: unknown) {
  const rig = await Rig.open();
  const [api, token] = [openApi(rig), await issue(rig)];
  await rig.add('a.job', definition);
  const { id } = await rig.send('run', 'a.job', { input });
  return { rig, api, token, id, worker: workerAt(api, token), elsewhere: workerAt(openApi(rig), token) };
}

async function linesOf(rig: Rig, id: string) {
  return (await readLogs(rig.runtime.store, Number(id), { limit: 1000 })).items.map(({ text }) => text);
}

test('a run waits with no attempt until it is claimed, and any process takes its reports', async () => {
  const { rig, id, worker, elsewhere } = await open({ params: { key: `\${secret:KEY}` } }, { id: 9007199254740993n });
  await rig.pass('2h');
  expect(await rig.run(id)).toMatchObject({ state: 'queued', attempt: 0 });
  const [run] = await worker.claim();
  expect(run).toMatchObject({ runId: id, attempt: 1, input: { id: 9007199254740993n }, leaseMs: 30_000 });
  expect(run).toMatchObject({ handler: 'work', params: { key: `\${secret:KEY}` }, timeoutMs: 3_600_000 });
  expect(await elsewhere.beat(run, { progress: 50, logs: [{ line: '你好' }] })).toBeUndefined();
  expect(await rig.run(id)).toMatchObject({ state: 'running', worker: 'w', progress: 50 });
  expect([await elsewhere.finish(run, { output: 1 }), await worker.finish(run, { output: 2 })]).toEqual([true, false]);
  expect(await rig.run(id)).toMatchObject({ state: 'succeeded', output: 1 });
  expect(await linesOf(rig, id)).toEqual(['你好']);
});

test('a repeated claim gets the same runs with a whole lease, and never one that has ended', async () => {
  const { rig, worker, elsewhere } = await open({ retry: { delays: ['0s'] } });
  await worker.finish((await worker.claim())[0], { outcome: 'failed' });
  await rig.send('run', 'a.job');
  const first = await worker.claim({ requestId: 'r' });
  expect(first.map(({ attempt }) => attempt).sort()).toEqual([1, 2]);
  await rig.send('run', 'a.job');
  await rig.pass('25s');
  const again = first.map((run) => ({ ...run, timeoutMs: run.timeoutMs - 25_000, waitedMs: expect.any(Number) }));
  expect(await elsewhere.claim({ requestId: 'r' })).toEqual(again);
  await rig.pass('25s');
  await worker.finish(first[0]);
  expect(await worker.claim({ requestId: 'r', max: 0 })).toMatchObject([{ runId: first[1].runId }]);
  expect((await rig.states('a.job')).sort()).toEqual(['queued', 'running', 'succeeded']);
});

test('a run that starts only with a repeated claim counts in its rate from then', async () => {
  const { rig, id, worker, elsewhere } = await open({ rate: '1/10s' });
  await worker.claim({ requestId: 'r' });
  await rig.send('run', 'a.job');
  await rig.pass('8s');
  expect(await elsewhere.claim({ requestId: 'r', max: 0 })).toMatchObject([{ runId: id, attempt: 1 }]);
  await rig.pass('8s');
  expect(await worker.claim()).toEqual([]);
  await rig.pass('3s');
  expect(await worker.claim()).toHaveLength(1);
});

test.for(['succeeded', 'failed'])(
  'a slow attempt that %s counts late, though another process hears that',
  async (outcome) => {
    const { rig, api, worker, elsewhere } = await open();
    // A key of its own, since a process remembers each job's fastest attempt.
    await rig.add('a.slow', { handler: 'slow', rate: '1/s' });
    for (const key of ['first', 'second']) await rig.send('run', 'a.slow', { key });
    const [run] = await worker.claim({ handlers: ['slow'] });
    rig.now += 200;
    await elsewhere.finish(run, { outcome });
    await api.stop();
    rig.now += 950;
    expect(await elsewhere.claim({ handlers: ['slow'] })).toEqual([]);
    rig.now += 100;
    expect(await elsewhere.claim({ handlers: ['slow'] })).toHaveLength(1);
  },
);

test('a repeated claim puts back a run whose rate has filled meanwhile, with no retry spent', async () => {
  const { rig, id, worker, elsewhere } = await open({ rate: '1/10s', retry: { max: 0 } });
  await worker.claim({ requestId: 'r' });
  await rig.send('run', 'a.job');
  await rig.pass('11s');
  expect(await worker.claim()).toHaveLength(1);
  expect(await elsewhere.claim({ requestId: 'r', max: 0 })).toEqual([]);
  await rig.pass('11s');
  expect(await worker.claim()).toMatchObject([{ runId: id, attempt: 2 }]);
});

test('one request that reaches two processes at once claims once', async () => {
  const { rig, worker, elsewhere } = await open();
  await rig.add('a.other');
  await rig.send('run', 'a.other');
  const request = { requestId: 'r', max: 1, wait: '30s' };
  const [one, other] = await Promise.all([worker.claim(request), elsewhere.claim(request)]);
  expect(one).toHaveLength(1);
  expect(other).toEqual([{ ...one[0], waitedMs: expect.any(Number) }]);
  expect([...(await rig.states('a.job')), ...(await rig.states('a.other'))].sort()).toEqual(['queued', 'running']);
});

test('a poll that was closed, has hung up or has lost its token gets no run', async () => {
  const { rig, api, token, worker, elsewhere } = await open();
  await worker.claim();
  const [hangUp, revoked] = [new AbortController(), await issue(rig)];
  const polls = [
    worker.claim({ requestId: 'r', wait: '60s' }),
    worker.claim({ wait: '60s' }, hangUp.signal),
    workerAt(api, revoked).claim({ wait: '60s' }),
  ];
  expect(await elsewhere.claim({ requestId: 'r', max: 0 })).toEqual([]);
  hangUp.abort();
  await rig.runtime.store.transaction((transaction) => revokeToken(transaction, revoked));
  const { id } = await rig.send('run', 'a.job');
  expect(await Promise.all(polls)).toEqual([[], [], []]);
  expect(await workerAt(api, token).claim()).toMatchObject([{ runId: id, attempt: 1 }]);
});

test('a token reaches only its prefixes, no built-in handler, and no attempt of another worker', async () => {
  const { rig, api, token, worker } = await open({ priority: -1 });
  await rig.add('b.job', { fairBy: 'key' });
  await rig.add('a.http', { handler: 'http', params: { url: 'http://127.0.0.1:9/' } });
  for (const job of ['b.job', 'a.http']) await rig.send('run', job);
  const [own, ...others] = await worker.claim();
  expect([own.job, others]).toEqual(['a.job', []]);
  await expect(worker.claim({ handlers: ['work', 'http'] })).rejects.toMatchObject({ code: 'forbidden' });
  const foreign = await rig.claim(10, ['default/work', 'default/http']);
  const impostor = workerAt(api, token, 'rig');
  for (const run of [own, ...foreign.map(({ run }) => ({ runId: String(run.id), attempt: 1 }))]) {
    expect(await impostor.beat(run, { logs: [{ line: 'x' }] })).toBe('lost');
    expect(await impostor.finish(run, { logs: [{ line: 'x' }] })).toBe(false);
    expect([(await rig.run(run.runId)).state, await linesOf(rig, run.runId)]).toEqual(['running', []]);
  }
  expect(foreign).toHaveLength(2);
  await worker.finish(own, { spawns: [{ job: 'b.job' }] });
  expect(await rig.run(own.runId)).toMatchObject({ state: 'failed', error: expect.stringContaining('does not reach') });
});

test('a result may wait for others only in a burst, and only if no run waits for it', async () => {
  const { rig, worker } = await open();
  const jobs = { 'a.brief': { timeout: '400ms' }, 'a.limited': { concurrency: 5 }, 'a.turns': { overlap: 'queue' } };
  for (const [job, definition] of Object.entries(jobs)) {
    await rig.add(job, definition);
    await rig.send('run', job);
  }
  await rig.pass('1s');
  const gathering = async (max: number) =>
    Object.fromEntries((await worker.claim({ max })).map(({ job, gatherMs }) => [job, gatherMs]));
  expect(await gathering(4)).toStrictEqual({
    'a.job': 250,
    'a.brief': 100,
    'a.limited': undefined,
    'a.turns': undefined,
  });
  for (const job of ['a.job', 'a.brief']) await rig.send('run', job);
  expect(await gathering(3)).toStrictEqual({ 'a.job': undefined, 'a.brief': undefined });
});

test.each(['drop-canary', 'add'])('an attempt keeps its say when %s gives its job a built-in handler', async (type) => {
  const http = { handler: 'http', params: { url: 'http://127.0.0.1:9/' } };
  const { rig, id, worker } = await open(type === 'add' ? {} : { ...http, canary: { percent: 100, handler: 'work' } });
  const [run] = await worker.claim({ requestId: 'r' });
  await rig.pass('1s');
  await rig.send(type, 'a.job', type === 'add' ? http : {});
  expect(await worker.claim({ requestId: 'r', max: 0 })).toEqual([]);
  expect([await worker.beat(run), await worker.finish(run, { output: 1 })]).toEqual([undefined, true]);
  expect(await rig.run(id)).toMatchObject({ state: 'succeeded', attempt: 1, output: 1 });
});

test("a worker's token may add, run and set timers, for its own handlers only", async () => {
  const { rig, token, id } = await open();
  const http = { handler: 'http', params: { url: 'http://127.0.0.1:9/' } };
  await rig.add('a.http', http);
  const send = async (type: string, job: string | undefined, data: object = {}) => {
    const request = await requestFromHttp(rig.runtime, { type, job, data }, { access: token });
    return (await applyCommands(rig.runtime, [request]))[0]?.error?.code ?? 'ok';
  };
  expect([
    await send('add', 'a.new', { handler: 'work' }),
    await send('run', 'a.http'),
    await send('timer', 'a.job', { key: 1, in: '1m' }),
    await send('cancel-timer', 'a.job', { key: 1 }),
  ]).toEqual(Array(4).fill('ok'));
  expect([
    await send('add', 'b.new', { handler: 'work' }),
    await send('add', 'a.other', http),
    await send('add', 'a.http', { handler: 'work' }),
    await send('stop', 'a.job'),
    await send('delete', 'a.job'),
    await send('cancel-run', undefined, { runId: id }),
  ]).toEqual(Array(6).fill('forbidden'));
});

test('a heartbeat renews only what it names, and never past the timeout', async () => {
  const { rig, worker } = await open({ timeout: '70s', retry: { max: 0 } });
  await rig.send('run', 'a.job');
  const [kept, silent] = await worker.claim();
  for (let beats = 0; beats < 3; beats++) {
    await rig.pass('20s');
    expect(await worker.beat(kept)).toBeUndefined();
  }
  expect(await rig.run(silent.runId)).toMatchObject({ state: 'failed', error: expect.stringContaining('went silent') });
  expect(await worker.beat(silent)).toBe('lost');
  await rig.pass('10s');
  expect(await rig.run(kept.runId)).toMatchObject({ state: 'failed', error: 'The attempt timed out after 70s' });
  expect(await worker.beat(kept)).toBe('timeout');
});

test('a timeout that is shorter than the lease ends the attempt of a silent worker', async () => {
  const { rig, id, worker } = await open({ timeout: '2s', onUnknown: 'fail' });
  await worker.claim();
  vi.mocked(performance.now).mockRestore();
  await expect.poll(() => rig.pass('100ms').then(() => rig.run(id))).toMatchObject({ state: 'failed' });
  expect((await rig.run(id)).error).toBe('The attempt timed out after 2s');
});

test('a cancelled handler keeps the next run out until it has returned, and a late heartbeat does not', async () => {
  const { rig, id, worker, elsewhere } = await open({ overlap: 'queue' });
  await rig.fire();
  const [run] = await worker.claim();
  await rig.send('run', 'a.job');
  await rig.send('cancel-run', undefined, { runId: id });
  await rig.fire();
  expect(await elsewhere.beat(run)).toBe('cancelled');
  expect(await worker.claim()).toEqual([]);
  expect((await rig.runs('a.job'))[1]).toMatchObject({ reasonCode: 'locked', attempt: 0 });
  expect(await elsewhere.finish(run, { outcome: 'aborted' })).toBe(false);
  await worker.beat(run);
  await rig.pass('1s');
  expect(await worker.claim()).toHaveLength(1);
});

test.each([
  [
    { outcome: 'failed', error: 'boom' },
    { state: 'retrying', error: 'boom' },
  ],
  [{ outcome: 'failed', permanent: true }, { state: 'failed' }],
  [{ outcome: 'failed', retryAfterMs: 3_600_000 }, { dueAt: '2027-03-01T01:00:00.500Z' }],
  [{ outcome: 'unknown' }, { state: 'unconfirmed' }],
  [
    { outcome: 'aborted', error: 'stopping' },
    { state: 'unconfirmed', error: 'stopping' },
  ],
  [{ outcome: 'handed-over' }, { state: 'running', reasonCode: 'handed-over' }],
  [{ output: 'x'.repeat(300_000) }, { state: 'failed', error: expect.stringContaining('over the limit') }],
  [{ spawns: [{ job: 'a.missing' }] }, { state: 'failed', error: expect.stringContaining('no such job') }],
  [{ spawns: [{ job: 'a.job', key: {} }] }, { state: 'failed', error: expect.stringContaining('key') }],
])('the result %# decides its run', async (result, expected) => {
  const { rig, id, worker, elsewhere } = await open({ onUnknown: 'confirm' });
  expect(await elsewhere.finish((await worker.claim())[0], result)).toBe(true);
  expect(await rig.run(id)).toMatchObject(expected);
});

test('limits hold, and a request to wait pauses only its own key, whichever process hears of it', async () => {
  const flow = { concurrency: { limit: 1, by: 'input.shop' }, rate: { limit: '100/s', by: 'input.shop' } };
  const { rig, worker, elsewhere } = await open(flow, { shop: 'x' });
  for (const shop of 'xyy') await rig.send('run', 'a.job', { input: { shop } });
  const runs = await worker.claim();
  expect(runs.map(({ input }) => input.shop).sort()).toEqual(['x', 'y']);
  for (const run of runs)
    await elsewhere.finish(run, run.input.shop === 'x' ? { outcome: 'failed', retryAfterMs: 60_000 } : {});
  await rig.pass('6s');
  expect(await worker.claim()).toMatchObject([{ input: { shop: 'y' } }]);
});

test('a spawn whose input held a secret is never handed out', async () => {
  const { rig, worker } = await open({ params: { key: `\${secret:KEY}` } });
  await rig.add('a.child');
  const spawns = [{ token: '[secret]' }, { token: 'plain' }].map((input) => ({ job: 'a.child', input }));
  await worker.finish((await worker.claim())[0], { spawns });
  expect(await worker.claim()).toMatchObject([{ input: { token: 'plain' } }]);
  expect((await rig.runs('a.child'))[0]).toMatchObject({ state: 'failed', error: expect.stringContaining('KEY') });
});

test('a repeated report adds no line twice, and a log ends at its limit', async () => {
  const { rig, id, worker, elsewhere } = await open();
  const [run] = await worker.claim();
  const logs = (text: string) => [...text].map((line) => ({ line }));
  await worker.beat(run, { logs: logs('ab'), logOffset: 0 });
  await elsewhere.beat(run, { logs: logs('abc'), logOffset: 0 });
  await worker.beat(run, { logs: logs('cd'), logOffset: 2 });
  expect(await linesOf(rig, id)).toEqual([...'abcd']);
  for (let reports = 0; reports < 3; reports++) await worker.beat(run, { logs: logs('x'.repeat(1000)) });
  const last = await readLogs(rig.runtime.store, Number(id), { limit: 1000, cursor: 2000 });
  expect(last.items).toMatchObject([{ level: 'warn', text: expect.stringContaining('is full') }]);
});

test("waiting polls share one look at the queue, and a job's shards are spread over them", async () => {
  const { rig, api, token, worker } = await open();
  await worker.claim();
  await rig.add('a.sharded', { shards: 3 });
  const workers = Array.from({ length: 50 }, (_, index) => workerAt(api, token, `w${index}`));
  await Promise.all(workers.map((each) => each.claim()));
  const rows = vi.spyOn(rig.runtime.store, 'rows');
  const polls = workers.map((each) => each.claim({ wait: '60s' }));
  const looks = () => rows.mock.calls.filter(([{ text }]) => text.includes('belfry_heads')).length;
  await expect.poll(looks).toBeGreaterThanOrEqual(2);
  expect(rows.mock.calls.length - looks()).toBeLessThan(5);
  await rig.send('run', 'a.sharded');
  expect((await Promise.all(polls.slice(0, 3))).map((runs) => runs.length)).toEqual([1, 1, 1]);
  await api.drain();
  expect((await Promise.all(polls.slice(3))).flat()).toEqual([]);
});

test('a pull worker is listed, and counts only for the jobs that its token reaches', async () => {
  const { rig, worker } = await open();
  await rig.add('b.job');
  await worker.claim();
  const { store } = rig.runtime;
  expect(await liveWorkers(store)).toMatchObject([
    { name: 'w', via: 'api', queues: { default: 10 }, prefixes: ['a.'] },
  ]);
  expect(await liveWorkers(store, { prefixes: ['b.'] })).toEqual([]);
  expect((await rig.job('a.job')).warnings).toEqual([reachesNobody]);
  expect((await rig.job('b.job')).warnings).toEqual([
    expect.stringContaining('prefixes reach this job'),
    reachesNobody,
  ]);
});

test("registering undoes an operator's cron only when the service has changed its own", async () => {
  const rig = await Rig.open();
  const register = (cron: string, timeout: string) => rig.add('a.job', { trigger: { cron }, timeout });
  await register('0 1 * * *', '1m');
  await rig.send('cron', 'a.job', { cron: '0 2 * * *' });
  await rig.send('stop', 'a.job');
  expect(await register('0 1 * * *', '2m')).toMatchObject({ trigger: { cron: '0 2 * * *' }, timeout: '2m' });
  expect(await register('0 3 * * *', '2m')).toMatchObject({ trigger: { cron: '0 3 * * *' }, state: 'stopped' });
  await rig.send('cron', 'a.job', { cron: '0 4 * * *' });
  const told = async (cron: string) => (await register(cron, '2m')).warnings.slice(-2);
  expect(await told('0 3 * * *')).toEqual([
    expect.stringContaining('It stays stopped'),
    expect.stringContaining('keeps the cron "0 4 * * *"'),
  ]);
  expect((await told('0 5 * * *'))[1]).toContain('replaces the cron "0 4 * * *"');
  expect((await told('0 5 * * *')).join()).not.toContain('the cron "');
});
