import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { limits } from '../../../schemas/limits.js';
import { HandOver, PermanentError } from '../../../shared/core/handlers/handler.js';
import { startWorker } from '../../../shared/core/worker/start-worker.js';
import { listTables } from '../../../shared/platform/store/migrations/steps.js';
import { Sql } from '../../../shared/platform/store/sql.js';
import { StoreError } from '../../../shared/platform/store/store.js';
import { Rig } from '../../support/rig.js';
import { latch, working } from '../../support/working.js';

const noRetry = { retry: { delays: [] } };
const quickRetry = { retry: { delays: ['1ms'] } };

it("a backlog of one handler does not keep out another's run of higher priority", async () => {
  const rig = await Rig.live();
  await rig.add('bulk', { shards: 1000 });
  await rig.add('urgent', { handler: 'rare', priority: 1 });
  for (const key of ['a', 'b']) await rig.send('run', 'bulk', { key });
  const [busy, queued, overtook] = [latch(), latch(), latch()];
  let begun = 0;
  const work = async () => {
    begun++;
    busy.open();
    await queued.opened;
    await sleep(50);
  };
  rig.keep(await startWorker(rig.runtime, { handlers: { work, rare: overtook.open } }));
  await busy.opened;
  await rig.send('run', 'urgent');
  queued.open();
  await overtook.opened;
  expect(begun).toBeLessThan(1500);
});

describe('a handler', () => {
  it('gets the same name and planned time on every attempt, and every digit of its input', async () => {
    const seen: object[] = [];
    const { run, reaches } = await working(
      ({ key, idempotencyKey, scheduledFor, attempt, params, input }) => {
        seen.push({ key, idempotencyKey, scheduledFor, params, input });
        if (attempt === 1) throw new Error('not yet');
        return input;
      },
      { ...quickRetry, params: { size: 3 } },
    );
    const input = { id: 9007199254740993n };
    const ended = await reaches(await run('k', input), 'succeeded');
    expect(seen).toEqual([seen[1], expect.objectContaining({ key: 'k', params: { size: 3 }, input })]);
    expect(ended).toMatchObject({ output: input, worker: 'w', error: null });
    expect(ended.attempts[0]).toMatchObject({ error: 'not yet', stack: expect.stringContaining('worker.test.ts') });
  });

  it('fails its run and nothing else, whatever it throws or returns', async () => {
    const circular: Record<string, unknown> = {};
    circular.self = circular;
    const revoked = Proxy.revocable({}, {});
    revoked.revoke();
    const throwing = (value: unknown) => () => {
      throw value;
    };
    const cases: [() => unknown, RegExp][] = [
      [throwing(undefined), /^undefined$/],
      [throwing(null), /^null$/],
      [throwing(Symbol('odd')), /odd/],
      [throwing(Object.create(null)), /Object/],
      [throwing(revoked.proxy), /cannot be shown/],
      [throwing(new Error(`\0\ud800${'x'.repeat(1_000_000)}`)), /x…$/],
      [() => circular, /output cannot be written as JSON/],
      [() => ({ toJSON: throwing(new Error('no')) }), /output cannot be written as JSON/],
      [() => 'x'.repeat(limits.outputBytes), /over the limit of 256 KiB/],
      [() => JSON.parse(`${'['.repeat(65)}${']'.repeat(65)}`), /nested over 64/],
    ];
    const { run, reaches } = await working(
      ({ key }) => (key === 'good' ? '\0\ud800' : cases[Number(key)]?.[0]()),
      noRetry,
    );
    const ids = await Promise.all(cases.map((_case, index) => run(String(index))));
    for (const [index, [, error]] of cases.entries()) {
      expect((await reaches(ids[index] as string, 'failed')).error).toMatch(error);
    }
    expect((await reaches(await run('good'), 'succeeded')).output).toBe('\0\ud800');
  });

  it('is not called again after a PermanentError', async () => {
    const { run, reaches } = await working(() => Promise.reject(new PermanentError('no such order')), quickRetry);
    expect(await reaches(await run('k'), 'failed')).toMatchObject({ attempt: 1, error: 'no such order' });
  });

  it('spawns only with its success, and sees the previous success', async () => {
    const { rig, run, reaches } = await working(async ({ key, attempt, spawn, previous }) => {
      spawn({ job: 'child', key: `${key}-${attempt}`, input: key });
      if (attempt === 1) throw new Error('after the spawn');
      return { after: (await previous())?.key ?? null };
    }, quickRetry);
    await rig.add('child', { handler: 'absent' });
    expect((await reaches(await run('x'), 'succeeded')).output).toEqual({ after: null });
    expect((await reaches(await run('y'), 'succeeded')).output).toEqual({ after: 'x' });
    expect((await rig.runs('child')).map(({ key, input }) => [key, input])).toEqual([
      ['x-2', 'x'],
      ['y-2', 'y'],
    ]);
  });

  it('shows its progress and log while it works, and its log is bounded', async () => {
    const { open, opened } = latch();
    const { rig, run, reaches, logOf } = await working(async ({ log, progress }) => {
      log({ step: 1 });
      progress({ done: 1 });
      await opened;
      for (let line = 0; line < 50_000; line++) log(line);
    });
    const id = await run('k');
    await expect.poll(() => logOf(id)).toEqual(['{ step: 1 }']);
    expect(await rig.run(id)).toMatchObject({ state: 'running', progress: { done: 1 } });
    open();
    await reaches(id, 'succeeded');
    const lines = await logOf(id);
    expect([lines.length, lines.at(-1)]).toEqual([limits.logLinesPerAttempt + 1, expect.stringContaining('is full')]);
  });

  it('is aborted at its timeout, and by a cancel', async () => {
    const causes: string[] = [];
    const { rig, run, reaches } = await working(
      async ({ signal }) => {
        await once(signal, 'abort');
        causes.push(signal.reason.message);
      },
      { timeout: '50ms', onUnknown: 'fail' },
    );
    expect((await reaches(await run('slow'), 'failed')).attempts).toMatchObject([{ outcome: 'unknown' }]);
    await rig.add('a');
    const { id } = await reaches(await run('unwanted'), 'running');
    await rig.send('cancel-run', undefined, { runId: id });
    await expect.poll(() => causes).toEqual(['The attempt timed out after 50ms', 'The run was cancelled']);
    expect((await rig.run(id)).state).toBe('cancelled');
  });

  it('that ignores its signal keeps the lock, so its retry waits and costs no attempt', async () => {
    const { open, opened } = latch();
    const steps: string[] = [];
    const { rig, run, reaches } = await working(
      async ({ attempt }) => {
        steps.push(`start ${attempt}`);
        if (attempt === 1) await opened;
        steps.push(`end ${attempt}`);
      },
      { ...quickRetry, overlap: 'queue', timeout: '200ms' },
    );
    const id = await run('k');
    await expect.poll(async () => (await rig.run(id)).reason).toMatch(/^locked:/);
    open();
    expect((await reaches(id, 'succeeded')).attempt).toBe(2);
    expect(steps).toEqual(['start 1', 'end 1', 'start 2', 'end 2']);
  });
});

describe('a worker', () => {
  it('keeps to the concurrency of each queue, and a full queue holds up no other', async () => {
    const { open, opened } = latch();
    const rig = await Rig.live();
    await rig.add('slow', { queue: 'slow' });
    await rig.add('quick');
    const work: Handler = ({ job }) => (job === 'slow' ? opened : null);
    rig.keep(await startWorker(rig.runtime, { handlers: { work }, queues: { slow: 2, default: 1 } }));
    onTestFinished(open);
    for (const job of ['slow', 'slow', 'slow', 'quick', 'quick']) await rig.send('run', job);
    await expect.poll(() => rig.states('quick')).toEqual(['succeeded', 'succeeded']);
    await expect.poll(() => rig.states('slow')).toEqual(['running', 'running', 'queued']);
    open();
    await expect.poll(() => rig.states('slow')).toEqual(['succeeded', 'succeeded', 'succeeded']);
  });

  it('counts a handler that is past its timeout until it has returned', async () => {
    const rig = await Rig.live();
    await rig.add('a', { ...noRetry, timeout: '20ms' });
    await rig.add('other', { queue: 'other' });
    const gate = latch();
    let [atOnce, most] = [0, 0];
    const work = async ({ job }) => {
      if (job !== 'a') return;
      most = Math.max(most, ++atOnce);
      await gate.opened;
      atOnce--;
    };
    rig.keep(await startWorker(rig.runtime, { handlers: { work }, queues: { default: 2, other: 1 } }));
    await rig.sendAll(Array(8).fill({ type: 'run', job: 'a' }));
    await expect.poll(async () => (await rig.runs('a', { state: 'failed' })).length).toBeGreaterThanOrEqual(2);
    await rig.send('run', 'other');
    await expect.poll(() => rig.states('other')).toEqual(['succeeded']);
    expect(most).toBe(2);
    gate.open();
    await expect.poll(() => rig.runs('a', { state: 'queued' })).toEqual([]);
  });

  it.each([Number.POSITIVE_INFINITY, 1e300, -1, Number.NaN])(
    'takes a heartbeat limit of %d for none',
    async (limit) => {
      const { rig, run, reaches } = await working(({ key }) => (key === 'over' ? new HandOver(limit) : 'done'));
      const id = await run('over');
      await expect.poll(async () => (await rig.run(id)).reason).toContain('handed-over');
      await reaches(await run('next'), 'succeeded');
      const [row] = await rig.runtime.store.rows(
        new Sql(`SELECT due_at - started_at AS wait FROM belfry_runs WHERE id = ${id}`),
      );
      expect(row).toEqual({ wait: 3_600_000 });
    },
  );

  it('renews the lease of a handler that outlasts it', async () => {
    const { open, opened } = latch();
    const { rig, run, reaches } = await working(() => opened, {}, { BELFRY_LEASE: '3s' });
    const { id, startedAt } = await reaches(await run('k'), 'running');
    await expect.poll(() => rig.runtime.store.now()).toBeGreaterThan(Date.parse(String(startedAt)) + 5000);
    open();
    expect((await reaches(id, 'succeeded')).attempt).toBe(1);
  });

  it('aborts a handler whose lease it cannot renew, and stores outcomes once the database is back', async () => {
    const { open, opened } = latch();
    const causes: string[] = [];
    const { rig, run, reaches } = await working(
      async ({ key, signal }) => {
        if (key === 'done') return opened.then(() => 'kept');
        await once(signal, 'abort');
        return causes.push(signal.reason.message);
      },
      { onUnknown: 'fail' },
      { BELFRY_LEASE: '3s' },
    );
    const [done, stuck] = await Promise.all([run('done'), run('stuck')]);
    await expect.poll(() => rig.states('a')).toEqual(['running', 'running']);
    const { store } = rig.runtime;
    const { transaction } = store;
    store.transaction = () => Promise.reject(new StoreError('away'));
    open();
    await expect.poll(() => causes).toEqual(['The worker could not renew its lease']);
    store.transaction = transaction;
    expect(await reaches(done, 'succeeded')).toMatchObject({ attempt: 1, output: 'kept' });
    expect((await reaches(stuck, 'failed')).attempts).toMatchObject([{ outcome: 'unknown' }]);
  });

  it('at shutdown lets handlers finish within the grace time, aborts the rest, and claims no more', async () => {
    const { open, opened } = latch();
    const { rig, worker, run } = await working(
      ({ key, signal }) => (key === 'quick' ? opened : once(signal, 'abort')),
      {},
      { BELFRY_SHUTDOWN_GRACE: '1s' },
    );
    for (const key of ['quick', 'endless']) await run(key);
    await expect.poll(() => rig.states('a')).toEqual(['running', 'running']);
    const stopped = worker.stop();
    await run('late');
    open();
    await stopped;
    expect(await rig.runs('a')).toMatchObject([
      { state: 'succeeded' },
      { state: 'retrying', error: 'The worker shut down before the handler finished' },
      { state: 'queued', attempt: 0 },
    ]);
  });
});

describe('a secret', () => {
  const reference = (name: string) => `\${secret:${name}}`;

  it('reaches the handler, and neither the store nor the bus; a reference in an input is not filled', async () => {
    const seen: unknown[] = [];
    const { rig, run, reaches } = await working(
      ({ params, input, attempt, log, progress, spawn }) => {
        seen.push(params.token, input);
        log(params);
        progress(params);
        spawn({ job: 'child', input: params });
        if (attempt === 1) throw new Error(`refused ${encodeURIComponent(params.token)}`);
        return { [params.token]: params };
      },
      { ...quickRetry, params: { token: `Bearer ${reference('TOKEN')}` } },
      { BELFRY_SECRET_TOKEN: 'hush/"hush"' },
    );
    await rig.add('child', { handler: 'absent' });
    await reaches(await run('k', reference('TOKEN')), 'succeeded');
    expect(seen.slice(0, 2)).toEqual(['Bearer hush/"hush"', reference('TOKEN')]);
    const tables = (await listTables(rig.runtime.store)).map((name) =>
      rig.runtime.store.rows(new Sql(`SELECT * FROM ${name}`)),
    );
    const everything = JSON.stringify([await Promise.all(tables), rig.published]);
    expect(everything).toContain('refused Bearer%20[secret]');
    expect(everything).not.toContain('hush');
  });

  it('that is not set fails the attempt, and says where to set it', async () => {
    const { run, reaches } = await working(() => null, { ...noRetry, params: { token: reference('GONE') } });
    expect((await reaches(await run('k'), 'failed')).error).toContain('BELFRY_SECRET_GONE');
  });
});
