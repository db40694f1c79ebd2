import { expect, test } from 'vitest';
import { listRuns } from '../../../shared/core/runs/list-runs.js';
import { Rig } from '../../support/rig.js';

test("a team's runs are listed newest first, with few jobs or many, also from under another team's flood", async () => {
  const rig = await Rig.open();
  const jobs = ['few.a', 'few.b', ...Array.from({ length: 51 }, (_, number) => `many.${number}`)];
  await rig.sendAll(jobs.map((job) => ({ type: 'add', job, data: { handler: 'work' } })));
  await rig.sendAll(jobs.map((job) => ({ type: 'run', job, data: {} })));
  await rig.work();
  await rig.send('run', 'few.a');
  await rig.send('delete', 'few.a');
  await rig.add('flood', { shards: 1000 });
  for (let round = 0; round < 11; round++) await rig.send('run', 'flood');
  await rig.send('run', 'many.0');

  const listed = async (filter: object) => {
    const found: string[] = [];
    let cursor: number | undefined;
    do {
      const page = await listRuns(rig.runtime.store, filter, { limit: 2, cursor });
      found.push(...page.items.map(({ job, state }) => `${job} ${state}`));
      cursor = Number(page.nextCursor) || undefined;
    } while (cursor);
    return found;
  };
  const succeeded = jobs.map((job) => `${job} succeeded`).reverse();
  expect(await listed({ state: 'succeeded' })).toEqual(succeeded);
  expect(await listed({ prefixes: ['few.'] })).toEqual(['few.a cancelled', ...succeeded.slice(-2)]);
  expect(await listed({ prefixes: ['many.'] })).toEqual(['many.0 queued', ...succeeded.slice(0, -2)]);
  expect(await listed({ prefixes: ['few.', 'many.'], state: 'succeeded' })).toEqual(succeeded);
  expect(await listed({ prefixes: ['few.'], job: 'many.0' })).toEqual([]);
  expect(await listed({ prefixes: ['none.'] })).toEqual([]);
});

test('timers are listed newest first from behind other runs, though one job has most of them', async () => {
  const rig = await Rig.open();
  const jobs = Array.from({ length: 52 }, (_, number) => `job.${number}`);
  await rig.sendAll(jobs.map((job) => ({ type: 'add', job, data: { handler: 'work' } })));
  await rig.add('job.3x', { shards: 1000 });
  const timer = (job: string, key = 'k') => ({ type: 'timer', job, data: { key, in: '1h' } });
  await rig.sendAll(jobs.slice(2).map((job) => timer(job)));
  for (let round = 0; round < 11; round++) await rig.sendAll([timer('job.3x', `k${round}`)]);
  await rig.sendAll([timer('job.1'), timer('job.9', 'again'), timer('job.0')]);
  for (let round = 0; round < 11; round++) await rig.send('run', 'job.3x');

  const { items } = await listRuns(rig.runtime.store, { state: 'scheduled' }, { limit: 5 });
  expect(items.map(({ job, shard }) => `${job} ${shard}`)).toEqual([
    'job.0 0',
    'job.9 0',
    'job.1 0',
    'job.3x 999',
    'job.3x 998',
  ]);
});
