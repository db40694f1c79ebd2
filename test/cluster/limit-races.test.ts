import { describe, expect, it } from 'vitest';
import { ingestEvents } from '../../shared/core/events/ingest.js';
import { fireExpiredRuns } from '../../shared/core/runs/fire.js';
import { openGate } from '../../shared/core/runs/gate.js';
import { Sql, sql } from '../../shared/platform/store/sql.js';
import { byShop, costOf, keysOf, limited } from '../support/limited.js';
import { upTo } from '../support/notifying.js';
import { countWaiting, interleave } from './interleave.js';

const grouped = { limit: 1, group: 'erp' };

describe.each([
  ['a job', 1],
  ['a key', byShop(1)],
])('known failure 2: a run does not miss the place of %s', (_whose, concurrency) => {
  it.each([
    ['its add is under way as the holder ends', 'add', 'finish', undefined],
    ['its add has not reached the head as the holder ends', 'add', 'finish', /INSERT INTO belfry_heads/],
    ['the holder is ending as it is added', 'finish', 'add', undefined],
    ['a claim is about to park it as the holder ends', 'claim', 'finish', /UPDATE belfry_heads/],
    ['a claim has parked it as the holder ends', 'claim', 'finish', undefined],
    ['the holder has freed its place, and not yet locked the limit', 'finish', 'claim', /FROM belfry_limits/],
    ['the holder has looked for parked lanes', 'finish', 'claim', undefined],
  ])('when %s', async (_when, first, second, at) => {
    const { rig, enqueue, claim, start } = await limited({ concurrency });
    await enqueue('x');
    const holder = await claim();
    const started: string[] = [];
    const steps = {
      add: () => enqueue('x'),
      finish: () => rig.finish(holder),
      claim: async () => started.push(...keysOf(await rig.claim())),
    };
    if (![first, second].includes('add')) await steps.add();
    await interleave(rig, steps[first], steps[second], at);
    expect([...started, ...(await start())]).toEqual(['x2']);
  });
});

it.each([
  ['concurrency', 1],
  ['rate', '1/m'],
])('known failure 3: three first claims of a new key make one %s, with no deadlock', async (kind, limit) => {
  const definitionOf = (handler: string) => ({ handler, [kind]: byShop(limit, { group: 'erp' }) });
  const { rig, enqueue } = await limited(definitionOf('a'));
  for (const job of 'bc') await rig.add(job, definitionOf(job));
  for (const job of 'abc') await enqueue('x', job);
  const claimOf = (job: string) => rig.claim(10, [`default/${job}`]);
  const { store } = rig.runtime;
  const original = store.transaction;
  let [tries, others] = [0, undefined as Promise<unknown[][]> | undefined];
  store.transaction = (work) =>
    original.call(store, async (transaction) => {
      tries++;
      const result = await work(transaction);
      if (others) return result;
      // The first has inserted the limit's row, and commits once both others are waiting to do the same.
      others = Promise.all([claimOf('b'), claimOf('c')]);
      await expect.poll(() => countWaiting(rig)).toBe(2);
      return result;
    });
  expect([(await claimOf('a')).length, await others, tries]).toEqual([1, [[], []], 5]);
});

it('known failure 3: three writers that add the first runs of new keys all get through', async () => {
  const { rig, start } = await limited({ concurrency: byShop(1) });
  for (const round of upTo(5)) {
    const add = (shops: string) =>
      rig.sendAll([...shops].map((shop) => ({ type: 'run', job: 'a', data: { input: { shop: shop + round } } })));
    const { transactions } = await costOf(rig, () => Promise.all(['xyz', 'zyx', 'yzx'].map(add)));
    expect([transactions, (await start()).length]).toEqual([3, 3]);
  }
});

it.each([2, byShop(2)])('known failure 5: a lower id that commits late keeps to %j', async (concurrency) => {
  const { rig, enqueue, claim, start, runOf } = await limited({ concurrency });
  const overtake = () => enqueue('xx').then(() => rig.claim());
  const { second: running } = await interleave(rig, () => enqueue('x'), overtake, /INSERT INTO belfry_heads/);
  expect([keysOf(running), await claim()]).toEqual([['x2', 'x3'], []]);
  expect(Number((await runOf('x1')).id)).toBeLessThan(running[0].run.id);
  await rig.finish(running[0]);
  expect(await start()).toEqual(['x1']);
});

it.each([
  ['concurrency', grouped],
  ['rate', { ...grouped, limit: '1/m' }],
])("two workers do not both take the last of a group's %s, and neither waits", async (kind, limit) => {
  const { rig, enqueue } = await limited({ [kind]: limit });
  await rig.add('b', { handler: 'other', [kind]: limit });
  await enqueue('w');
  await rig.work();
  await rig.pass('2m');
  await enqueue('x');
  await enqueue('y', 'b');
  const other = () => rig.claim(10, ['default/other']);
  expect(await interleave(rig, () => rig.claim(), other)).toMatchObject({ first: [{}], second: [], waited: false });
  expect(await other()).toEqual([]);
});

it.each([
  ['the add has not reached the heads', 'add', /INSERT INTO belfry_heads/],
  ['the add holds the heads', 'add', undefined],
  ['the claim has found no other key', 'claim', /DELETE FROM belfry_heads/],
  ['the claim has removed the heads', 'claim', undefined],
])("a new key's run is not lost as a claim empties its job, when %s", async (_when, lead, at) => {
  const { rig, enqueue, start } = await limited({ fairBy: 'input.shop' });
  await enqueue('x');
  const started: string[] = [];
  const [add, claim] = [() => enqueue('y'), async () => started.push(...keysOf(await rig.claim()))];
  await (lead === 'add' ? interleave(rig, add, claim, at) : interleave(rig, claim, add, at));
  expect([...started, ...(await start())].sort()).toEqual(['x1', 'y1']);
});

describe('a debounce', () => {
  async function debouncing() {
    const topic = 'test.debounce-races';
    const { rig } = await limited({ trigger: { event: { topic, key: 'data.id', debounce: { wait: '30s' } } } });
    const event = (id: string) => {
      rig.now++;
      const message = rig.message(topic, { id });
      return () => ingestEvents(rig.runtime, [message]);
    };
    return { rig, event };
  }

  it.each(['older', 'newer'])('makes one run of two first events that meet, the %s first', async (lead) => {
    const { rig, event } = await debouncing();
    const [older, newer] = [event('older'), event('newer')];
    await (lead === 'older' ? interleave(rig, older, newer) : interleave(rig, newer, older));
    expect(await rig.runs('a')).toMatchObject([{ key: 'newer', input: { id: 'newer' } }]);
  });

  it('takes an event once when two copies meet', async () => {
    const { rig, event } = await debouncing();
    await event('first')();
    const copy = event('second');
    expect(await interleave(rig, copy, copy)).toMatchObject({ first: [{ debounced: 1 }], second: [{ duplicates: 1 }] });
  });

  it.each([
    ['gate', ['first queued', 'second scheduled']],
    ['event', ['second scheduled']],
  ])('loses no event that meets the opening of its gate, the %s first', async (lead, expected) => {
    const { rig, event } = await debouncing();
    await event('first')();
    await rig.pass('30s');
    const [gate, second] = [() => openGate(rig.runtime, 'a', rig.now), event('second')];
    await (lead === 'gate' ? interleave(rig, gate, second) : interleave(rig, second, gate));
    expect((await rig.runs('a')).map(({ key, state }) => `${key} ${state}`)).toEqual(expected);
  });
});

it('two commands that arm a timer again make one generation', async () => {
  const { rig } = await limited({});
  const arm = () => rig.send('timer', 'a', { key: 'k', in: '0s', rearm: true });
  await arm().then(() => rig.work());
  await interleave(rig, arm, arm);
  expect(await rig.runs('a')).toMatchObject([{ generation: 0 }, { generation: 1 }]);
});

it('expires, wakes and claims without reading the lanes of other keys', async () => {
  const { rig, enqueue, claim } = await limited({ concurrency: byShop(1), expireAfter: '1h' });
  await enqueue('xx');
  const running = await claim();
  const timer = (shop: number) => ({ type: 'timer', job: 'a', data: { key: shop, in: '1d', input: { shop } } });
  await rig.sendAll(upTo(1000).map(timer));
  const { store } = rig.runtime;
  const rowsRead = async () => {
    const [{ count }] = await store.rows<{ count: number }>(
      sql`SELECT SUM(count_fetch) AS count FROM performance_schema.table_io_waits_summary_by_table
          WHERE object_schema = DATABASE() AND object_name = 'belfry_heads'`,
    );
    return count;
  };
  const before = await rowsRead();
  const { statements } = await costOf(rig, async () => {
    await fireExpiredRuns(rig.runtime);
    await rig.finish(running);
    expect(await rig.claim()).toHaveLength(1);
  });
  expect((await rowsRead()) - before).toBeLessThan(50);
  for (const index of ['heads_by_expiry', 'heads_by_limit']) {
    const { text, values } = statements.find((statement) => statement.text.includes(index)) as Sql;
    const plan = await store.rows(new Sql(`EXPLAIN FORMAT=TRADITIONAL ${text}`, values));
    expect(plan).toContainEqual(expect.objectContaining({ key: index, type: expect.stringMatching(/^(range|ref)$/) }));
  }
});
