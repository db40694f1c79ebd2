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
