import { describe, expect, it } from 'vitest';
import { purgeHistory } from '../../../services/scheduler/maintenance.js';
import { fireAhead } from '../../../shared/core/runs/fire.js';
import { byShop, keysOf, limited } from '../../support/limited.js';
import { upTo } from '../../support/notifying.js';
import { failed, succeeded } from '../../support/rig.js';

const tooMany = (retryAfter: number) => ({ ...failed, error: 'HTTP 429', retryAfter, isRepeatable: true });
const shopsOf = (keys: string[]) => keys.map(([shop]) => shop).join('');

describe('concurrency', () => {
  it('lets so many of a job run, and gives a freed place to the next in line', async () => {
    const { rig, enqueue, claim, start } = await limited({ concurrency: 2 });
    await enqueue('xxyyx');
    const running = await claim();
    expect(keysOf(running)).toEqual(['x1', 'x2']);
    await rig.pass('10s');
    expect(await start()).toEqual([]);
    await rig.finish(running[1]);
    expect(await start()).toEqual(['y1']);
  });

  it('counts each key apart', async () => {
    const { rig, enqueue, claim, start } = await limited({ concurrency: byShop(2) });
    await enqueue('xxxxyyyz');
    const running = await claim();
    expect(keysOf(running).sort()).toEqual(['x1', 'x2', 'y1', 'y2', 'z1']);
    await enqueue('xzz');
    expect(await start()).toEqual(['z2']);
    await rig.finish(running.filter(({ run }) => run.runKey === 'x2'));
    expect(await start()).toEqual(['x3']);
  });

  it('is shared by the jobs of a group, each of which keeps to its own figure', async () => {
    const { rig, enqueue, claim, start } = await limited({ concurrency: { limit: 2, group: 'erp' } });
    await rig.add('b', { concurrency: { limit: 3, group: 'erp' } });
    await rig.add('c', { concurrency: { limit: 1, group: 'crm' } });
    await enqueue('xxx');
    const running = await claim();
    await enqueue('yyy', 'b');
    await enqueue('zz', 'c');
    expect(await start()).toEqual(['y1', 'z1']);
    await rig.finish(running[0]);
    expect(await start()).toEqual(['y2']);
  });

  it('is shared for each value by jobs that find it in different fields', async () => {
    const { rig, enqueue, claim, start } = await limited({ concurrency: byShop(1, { group: 'erp' }) });
    await rig.add('b', { concurrency: { limit: 1, by: 'input.store.id', group: 'erp' } });
    await enqueue('x');
    const running = await claim();
    for (const id of 'xy') await rig.send('run', 'b', { key: id, input: { store: { id } } });
    expect(await start()).toEqual(['y']);
    await rig.finish(running);
    expect(await start()).toEqual(['x']);
  });

  it('counts retries, shards, timers and spawns', async () => {
    const { rig, enqueue, claim } = await limited({ concurrency: 1, shards: 2, retry: { delays: ['0s'] } });
    await rig.add('parent');
    await rig.send('run', 'parent');
    await rig.finish(await claim(), {
      ...succeeded(),
      spawns: [{ job: 'a', source: 'spawn', runKey: 's', input: null }],
    });
    await enqueue('x');
    await rig.send('timer', 'a', { key: 't', in: '0s' });
    for (const _ of upTo(12)) {
      const running = await claim();
      expect(running).toHaveLength(1);
      await rig.finish(running, running[0].run.attempt === 1 ? failed : succeeded());
    }
    expect(await rig.states('a')).toEqual(Array(6).fill('succeeded'));
  });

  it('keeps the place of a run that is handed over, until its result', async () => {
    const { rig, enqueue, claim, start } = await limited({ concurrency: 1, timeout: '1h' });
    await enqueue('xx');
    const [first] = await claim();
    await rig.finish(first, { kind: 'handed-over', heartbeatTimeout: undefined });
    await rig.pass('10m');
    expect(await start()).toEqual([]);
    await rig.send('result', undefined, { runId: String(first.run.id), attempt: 1, outcome: 'succeeded' });
    expect(await start()).toEqual(['x2']);
  });

  it('holds back a slot that was made ahead of time, and does not take it for missed', async () => {
    const concurrency = { limit: 1, group: 'erp' };
    const { rig, enqueue, claim, start } = await limited({ concurrency, timeout: '1h' });
    await rig.add('b', { concurrency, trigger: { cron: '10 0 * * * *' }, misfire: 'skip', misfireAfter: '15s' });
    await enqueue('x');
    const running = await claim();
    await fireAhead(rig.runtime);
    for (const duration of ['10s', '7s', '12s']) {
      await rig.pass(duration);
      expect(await start()).toEqual([]);
    }
    await rig.finish(running);
    expect(await start()).toEqual(['2027-03-01T00:00:10.000Z']);
  });
});

describe('a rate', () => {
  it('lets the excess wait in order, and saves up nothing while it is unused', async () => {
    const { rig, enqueue } = await limited({ rate: '2/s' });
    await enqueue('xxxxxxx');
    await rig.pass('1h');
    expect(await rig.work()).toEqual(['x1', 'x2']);
    await rig.pass('1s');
    expect(await rig.work()).toEqual([]);
    await rig.pass('100ms');
    expect(await rig.work()).toEqual(['x3', 'x4']);
    await rig.pass('1h');
    expect(await rig.work()).toEqual(['x5', 'x6']);
  });

  it('holds in every stretch, and not only from one full second to the next', async () => {
    const { rig, enqueue } = await limited({ rate: '3/s' });
    await enqueue('x');
    await rig.work();
    await rig.pass('900ms');
    await enqueue('xxxxx');
    expect(await rig.work()).toEqual(['x2', 'x3']);
    await rig.pass('200ms');
    expect(await rig.work()).toEqual(['x4']);
  });

  it.each([['2/s, 3/m'], [['2/s', '3/m']]])('keeps every window of %j', async (rate) => {
    const { rig, enqueue } = await limited({ rate });
    await enqueue('xxxxxx');
    const started = [];
    for (const duration of ['0s', '2s', '57s', '2s']) started.push(await rig.pass(duration).then(() => rig.work()));
    expect(started).toEqual([['x1', 'x2'], ['x3'], [], ['x4', 'x5']]);
  });

  it('counts each key apart, and a new key does not wait for one that is used up', async () => {
    const { rig, enqueue, start } = await limited({ rate: byShop('1/h') });
    await enqueue('xxy');
    expect((await rig.work()).sort()).toEqual(['x1', 'y1']);
    await enqueue('xyz');
    expect(await rig.work()).toEqual(['z1']);
    await rig.pass('61m');
    expect(await start()).toEqual(['x2', 'y2']);
  });

  it('counts retries', async () => {
    const { rig, enqueue } = await limited({ rate: '2/m', retry: { delays: ['0s', '0s', '0s'] } });
    await enqueue('x');
    expect(await rig.work(failed)).toEqual(['x1', 'x1']);
  });

  it('is shared by the jobs of a group, and a job that is added again does not start afresh', async () => {
    const rate = { limit: '2/m', group: 'bank' };
    const { rig, enqueue } = await limited({ rate });
    await enqueue('x');
    await rig.work();
    await rig.send('delete', 'a');
    for (const job of 'ab') await rig.add(job, { rate });
    await enqueue('yy', 'b');
    await enqueue('zz');
    expect(await rig.work()).toHaveLength(1);
  });

  it('is forgotten once it is idle, but not while it holds anything', async () => {
    const { rig, enqueue, rowsIn } = await limited({ rate: byShop('1/h'), concurrency: byShop(1) });
    await enqueue('xxy');
    await rig.work();
    await rig.pass('30m');
    await purgeHistory(rig.runtime);
    await enqueue('y');
    expect([await rowsIn('limits'), await rig.work()]).toEqual([2, []]);
    await rig.pass('1h');
    expect(await rig.work()).toHaveLength(2);
    await rig.pass('2h');
    await purgeHistory(rig.runtime);
    expect([await rowsIn('limits'), await rowsIn('heads'), await rowsIn('places')]).toEqual([0, 0, 0]);
  });
});

describe('Retry-After', () => {
  it('pauses the rate for every job of its group, and the run keeps its place and its retries', async () => {
    const rate = { limit: '100/s', group: 'bank' };
    const { rig, enqueue, claim, start, runOf, use } = await limited({ rate, retry: { delays: [] } });
    await rig.add('b', { rate });
    await enqueue('xx');
    for (const _ of upTo(3)) {
      const probe = await claim(1);
      expect(keysOf(probe)).toEqual(['x1']);
      await rig.finish(probe, tooMany(30_000));
      const until = rig.in('30s');
      expect(await start()).toEqual([]);
      expect((await use()).limits).toMatchObject([{ pausedUntil: until }]);
      expect(await runOf('x1')).toMatchObject({ state: 'queued', reason: expect.stringContaining(until) });
      await rig.pass('31s');
    }
    await rig.finish(await claim(1), tooMany(30_000));
    await enqueue('y', 'b');
    await rig.pass('29s');
    expect(await start()).toEqual([]);
    await rig.pass('2s');
    expect(await start()).toEqual(['x1', 'x2', 'y1']);
  });

  it("pauses only the run's key, where that has a rate", async () => {
    const { rig, enqueue, claim, start } = await limited({ rate: ['100/s', byShop('10/s')] });
    await enqueue('x');
    await rig.finish(await claim(), tooMany(30_000));
    await enqueue('xy');
    expect(await start()).toEqual(['y1']);
  });

  it("from a user's handler spends a retry, so one run cannot hold the rate for ever", async () => {
    const { rig, enqueue, claim, start, runOf } = await limited({ rate: '100/s', retry: { delays: [] } });
    await enqueue('xx');
    await rig.finish(await claim(1), { ...failed, retryAfter: 30_000 });
    expect([(await runOf('x1')).state, await start()]).toEqual(['failed', []]);
    await rig.pass('31s');
    expect(await start()).toEqual(['x2']);
  });

  it('is not cut short by a shorter one', async () => {
    const { rig, enqueue, claim, start } = await limited({ rate: '100/s' });
    await enqueue('xx');
    const [first, second] = await claim();
    await rig.finish(first, tooMany(20_000));
    await rig.finish(second, tooMany(1000));
    await rig.pass('19s');
    expect(await start()).toEqual([]);
  });

  it('delays only its own run in a job that has no rate', async () => {
    const { rig, enqueue, claim, start, runOf } = await limited({ concurrency: 1 });
    await enqueue('xx');
    await rig.finish(await claim(), tooMany(600_000));
    expect(await runOf('x1')).toMatchObject({ state: 'retrying', dueAt: rig.in('10m') });
    expect(await start()).toEqual(['x2']);
  });
});

it('counts every place in a limit that is far from full, and fills it exactly', async () => {
  const { rig, enqueue, claim, rowsIn } = await limited({ concurrency: 2300 });
  await enqueue('x'.repeat(100));
  await rig.finish(await claim());
  await rig.pass('1s');
  expect([await rowsIn('places'), await rowsIn('place_batches')]).toEqual([0, 0]);
  for (const _ of upTo(3)) await enqueue('x'.repeat(800));
  const running = [];
  for (const _ of upTo(6)) running.push(...(await claim(500)));
  expect([running.length, await rowsIn('place_batches')]).toEqual([2300, 1]);
  await rig.finish(running.splice(0, 30));
  await rig.pass('1s');
  expect([await rowsIn('places'), (await claim(500)).length]).toEqual([2270, 30]);
  await rig.finish(running.splice(0, 20));
  expect(await claim(500)).toHaveLength(20);
});

it('keeps all of a list of limits, and spends none on a run that another holds back', async () => {
  const definition = { concurrency: [3, byShop(2)], rate: ['5/m', byShop('3/m')] };
  const { rig, enqueue, claim } = await limited(definition);
  await enqueue('xxxxx');
  const running = await claim();
  await enqueue('yyyy');
  running.push(...(await claim()));
  expect(keysOf(running)).toEqual(['x1', 'x2', 'y1']);
  await rig.finish(running);
  expect((await rig.work()).sort()).toEqual(['x3', 'y2']);
});

it('keeps limits by two different keys', async () => {
  const { rig, start } = await limited({ concurrency: [byShop(1), { limit: 1, by: 'input.user' }] });
  const started = [];
  for (const key of ['x1', 'x2', 'y1', 'y2']) {
    await rig.send('run', 'a', { key, input: { shop: key[0], user: key[1] } });
    started.push(...(await start()));
  }
  expect(started).toEqual(['x1', 'y2']);
});

describe('turns', () => {
  it.each([1, 2, 6])('go round the values of fairBy, %i runs at a time', async (room) => {
    const { enqueue, start } = await limited({ fairBy: 'input.shop' });
    await enqueue([...'xyz'].flatMap((shop) => Array(20).fill(shop)));
    const keys = [];
    for (const _ of upTo(12 / room)) keys.push(...(await start(room)));
    expect(keys.sort()).toEqual([...'xyz'].flatMap((shop) => [1, 2, 3, 4].map((n) => shop + n)));
  });

  it.each([{ concurrency: 1 }, { rate: '1/s' }])('go round them under %j too', async (limit) => {
    const { rig, enqueue, claim } = await limited({ fairBy: 'input.shop', ...limit });
    await enqueue('xxxxxxyyyzzz');
    const keys = [];
    for (const _ of upTo(6)) {
      const running = await claim();
      keys.push(...keysOf(running));
      await rig.finish(running);
      await rig.pass('2s');
    }
    expect(keys.sort()).toEqual(['x1', 'x2', 'y1', 'y2', 'z1', 'z2']);
  });

  it('give a job with many keys no more than a job with none', async () => {
    const { rig, enqueue, start } = await limited({ fairBy: 'input.shop' });
    await rig.add('b');
    await enqueue('ccddeeffgghhiijjkkllmm');
    await enqueue('zzzzzzzzzzzz', 'b');
    const keys = [];
    for (const room of [1, 1, 1, 1, 4, 4]) keys.push(...(await start(room)));
    expect(keys.filter((key) => key.startsWith('z'))).toHaveLength(6);
  });

  it.each([
    ['concurrency', 1],
    ['rate', '1/s'],
  ])("go round the jobs that share a group's %s", async (kind, limit) => {
    const { rig, enqueue, claim } = await limited({ [kind]: { limit, group: 'erp' } });
    for (const job of 'bc') await rig.add(job, { [kind]: { limit, group: 'erp' } });
    for (const job of 'abc') await enqueue(job.repeat(9), job);
    const keys = [];
    for (const _ of upTo(9)) {
      const running = await claim();
      keys.push(...keysOf(running));
      await rig.finish(running);
      await rig.pass('2s');
    }
    expect(shopsOf(keys.sort())).toBe('aaabbbccc');
  });

  it('go by priority first, also for a job with keys and after a change', async () => {
    const { rig, enqueue, start } = await limited({ fairBy: 'input.shop', priority: 1 });
    await rig.add('b');
    await enqueue('zzzz', 'b');
    await enqueue('xxyy');
    expect(await start(2)).toEqual(['x1', 'y1']);
    await rig.add('a', { fairBy: 'input.shop', priority: -1 });
    expect(await start(4)).toEqual(['z1', 'z2', 'z3', 'z4']);
  });

  it("give a group's free place to the job with the higher priority", async () => {
    const concurrency = { limit: 1, group: 'erp' };
    const { rig, enqueue, claim } = await limited({ concurrency });
    await rig.add('b', { concurrency, priority: 1 });
    await enqueue('xxx');
    await enqueue('yyy', 'b');
    const keys = [];
    for (const _ of upTo(4)) {
      const running = await claim();
      keys.push(...keysOf(running));
      await rig.finish(running);
    }
    expect(shopsOf(keys)).toBe('yyyx');
  });

  it("give a group's rate to the job with the higher priority, until that has no more", async () => {
    const rate = { limit: '1/s', group: 'bank' };
    const { rig, enqueue, start } = await limited({ rate });
    await rig.add('b', { rate, priority: 1 });
    await enqueue('xxx');
    await enqueue('yyy', 'b');
    const keys = [];
    for (const _ of upTo(700)) {
      keys.push(...(await start()));
      rig.now += 8;
    }
    expect(shopsOf(keys)).toBe('yyyxxx');
  });

  it.each([1, byShop(1)])(
    'pass to a lower priority while a concurrency of %j holds the higher',
    async (concurrency) => {
      const { rig, enqueue, start } = await limited({ concurrency, priority: 9 });
      await rig.add('b');
      await enqueue('xxx');
      await enqueue('zz', 'b');
      expect(await start()).toEqual(['x1', 'z1', 'z2']);
    },
  );
});

describe('a change while runs wait', () => {
  it.each([
    ['raises a concurrency', { concurrency: 1 }, { concurrency: 3 }, 'xx'],
    ['raises one by key', { concurrency: byShop(1) }, { concurrency: byShop(2) }, 'xy'],
    ['raises a rate, which remembers what has started', { rate: '1/h' }, { rate: '3/h' }, 'xx'],
    ['raises a rate by key', { rate: byShop('1/h') }, { rate: byShop('2/h') }, 'xy'],
    ['gives a rate another window', { rate: '1/h' }, { rate: '3/m' }, 'xx'],
    ['lowers a concurrency', { concurrency: 3 }, { concurrency: 1 }, ''],
    ['removes a limit', { rate: '1/h' }, {}, 'xxyyy'],
    ['removes a limit by key', { rate: byShop('1/h') }, {}, 'xxyy'],
    ['adds a by', { rate: '1/h' }, { rate: byShop('1/h') }, 'xy'],
    ['changes a by', { rate: byShop('1/h') }, { rate: { limit: '1/h', by: 'job' } }, 'x'],
    [
      'adds a fairBy, and the keys keep their counts',
      { rate: byShop('1/h') },
      { rate: byShop('1/h'), fairBy: 'key' },
      '',
    ],
  ])('%s', async (_what, before, after, shops) => {
    const { rig, enqueue, start, rowsIn } = await limited({ ...before, onUnknown: 'fail' });
    await enqueue('xxxyyy');
    await start();
    await rig.add('a', { ...after, onUnknown: 'fail' });
    expect(shopsOf(await start())).toBe(shops);
    await rig.add('a', { onUnknown: 'fail' });
    await start();
    await rig.pass('1m');
    expect((await rig.runs('a')).map(({ attempt }) => attempt)).toEqual(Array(6).fill(1));
    expect([await rowsIn('heads'), await rowsIn('places')]).toEqual([0, 0]);
  });

  it('moves a timer to the key of its new input', async () => {
    const { rig, enqueue, start } = await limited({ concurrency: byShop(1) });
    await enqueue('x');
    await start();
    for (const shop of 'xy') await rig.send('timer', 'a', { key: 'free', in: '1s', input: { shop } });
    for (const shop of 'zx') await rig.send('timer', 'a', { key: 'held', in: '1s', input: { shop } });
    await rig.pass('1s');
    expect(await start()).toEqual(['free']);
  });
});

describe.each([
  ['is held by its limit', { concurrency: 2 }],
  ['has keys', { concurrency: byShop(1) }],
])('a job that %s', (_what, definition) => {
  it('starts nothing while it is stopped, and keeps its limit when it is started', async () => {
    const { rig, enqueue, claim, start, runOf } = await limited(definition);
    await enqueue('xyxyxy');
    const running = await claim();
    // These come due in their lanes, where the stop leaves them.
    for (const shop of 'xz') await rig.send('timer', 'a', { key: shop, in: '1s', input: { shop } });
    await rig.send('stop', 'a');
    await rig.finish(running);
    rig.now += 1000;
    expect(await start()).toEqual([]);
    await rig.fire();
    for (const key of ['y3', 'x', 'z']) expect(await runOf(key)).toMatchObject({ reasonCode: 'stopped' });
    await rig.send('cancel-timer', 'a', { key: 'z' });
    await rig.send('start', 'a');
    await rig.fire();
    expect(await start()).toEqual(['x2', 'y2']);
  });

  it('loses its waiting runs when it is deleted, and leaves nothing behind', async () => {
    const { rig, enqueue, claim, start, rowsIn } = await limited(definition);
    await enqueue('xyxy');
    const running = await claim();
    await rig.send('timer', 'a', { key: 'far', in: '90d', input: { shop: 'z' } });
    await rig.send('delete', 'a');
    await rig.finish(running);
    expect(await start()).toEqual([]);
    expect(await rig.states('a')).toEqual(['succeeded', 'succeeded', 'cancelled', 'cancelled', 'cancelled']);
    await rig.pass('31d');
    await purgeHistory(rig.runtime);
    for (const table of ['jobs', 'heads', 'places', 'limits']) expect(await rowsIn(table), table).toBe(0);
  });

  it('still counts its running attempts when it is deleted and added again', async () => {
    const { rig, enqueue, claim, start } = await limited(definition);
    await enqueue('xyxy');
    const running = await claim();
    await rig.send('delete', 'a');
    await rig.add('a', definition);
    await enqueue('xy');
    expect(await start()).toEqual([]);
    await rig.finish(running);
    expect(await start()).toEqual(['x3', 'y3']);
  });
});

describe('by and fairBy', () => {
  it.each([
    [{ concurrency: { limit: 1, by: 'input.' } }, /concurrency\.by/],
    [{ concurrency: [1, { limit: 1, by: 'data.shop' }] }, /concurrency\.by.*data/],
    [{ rate: { limit: '1/s', by: '[key]' } }, /rate\.by/],
    [{ fairBy: '{{ input.shop }}' }, /fairBy/],
    [{ fairBy: 'shop' }, /fairBy.*shop/],
    [{ concurrency: 0 }, /concurrency.*at least 1/],
    [{ concurrency: { limit: 1, key: 'input.shop' } }, /concurrency.*key/],
    [{ concurrency: { by: 'input.shop' } }, /concurrency.*limit/],
    [{ rate: 10 }, /rate.*like 20\/m/],
    [{ rate: { limit: '1/s', group: 'belfry.deliver' } }, /rate\.group/],
  ])('refuse %j at add', async (definition, words) => {
    const { rig } = await limited({});
    await expect(rig.add('b', definition)).rejects.toThrow(words);
  });

  it('fail only the run that gives them no value, and say why', async () => {
    const { rig, start, runOf } = await limited({ concurrency: byShop(1) });
    const inputs = { x: { shop: 'x' }, lacking: {}, empty: { shop: null }, list: { shop: [1] }, none: undefined };
    await rig.sendAll(Object.entries(inputs).map(([key, input]) => ({ type: 'run', job: 'a', data: { key, input } })));
    await rig.send('timer', 'a', { key: 'later', in: '1s', input: {} });
    await rig.pass('1s');
    expect(await start()).toEqual(['x']);
    for (const key of ['lacking', 'empty', 'list', 'none', 'later'])
      expect(await runOf(key)).toMatchObject({ state: 'failed', error: expect.stringContaining('"input.shop"') });
    expect((await runOf('lacking')).error).toContain('No such key: shop');
  });

  it('fail a waiting run that a new expression does not fit, until that is mended and it is retried', async () => {
    const { rig, enqueue, start, runOf } = await limited({});
    await enqueue('x');
    await rig.add('a', { fairBy: 'input.tenant' });
    expect(await start()).toEqual([]);
    await rig.fire();
    const { id, error } = await runOf('x1');
    expect(error).toContain('No such key: tenant');
    await rig.add('a', { fairBy: 'input.shop' });
    await rig.send('retry-run', undefined, { runId: id });
    expect(await start()).toEqual(['x1']);
  });

  it('tell values apart by every digit and letter, and take a number for its digits', async () => {
    const { rig, start } = await limited({ concurrency: byShop(1) });
    const apart = [9007199254740993n, 9007199254740992n, 18446744073709551615n, 18446744073709551614n, 7, 1.5];
    const shops = [...apart, 'aB', 'Ab', 'ab ', 'é', 'e', '店#~:%', '', 'x'.repeat(5000), true];
    const all = [...shops, '9007199254740993', '7'];
    await rig.sendAll(all.map((shop, key) => ({ type: 'run', job: 'a', data: { key, input: { shop } } })));
    expect(await start()).toEqual(upTo(shops.length).map(String).sort());
  });

  it('fit their lanes and limits, with the longest names', async () => {
    const { rig, enqueue, start } = await limited({});
    const [job, group] = ['j'.repeat(128), 'g'.repeat(64)];
    const concurrency = [byShop(1), { limit: 5, by: 'job' }, { limit: 1, by: 'key', group }];
    await rig.add(job, { concurrency, fairBy: 'key + job' });
    await enqueue('xx', job);
    expect(await start()).toHaveLength(1);
  });
});
