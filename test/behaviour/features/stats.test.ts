import { expect, test } from 'vitest';
import { rootAccess } from '../../../shared/core/access/access.js';
import { planToken } from '../../../shared/core/access/issue.js';
import { insertToken } from '../../../shared/core/access/tokens.js';
import { readActivity } from '../../../shared/features/stats/activity.js';
import { countEndedRuns } from '../../../shared/features/stats/count-runs.js';
import { failedForGood, Rig } from '../../support/rig.js';

async function counted({ runtime: { store } }: Rig, prefixes?: string[]) {
  while (await countEndedRuns(store));
  const { points } = await readActivity(store, { prefixes }, '1h');
  return points.filter(({ succeeded, failed }) => succeeded + failed > 0);
}

test('each ended run is counted once, in its minute and with its lag, also for a prefix that comes later', async () => {
  const rig = await Rig.open();
  const { store, topics } = rig.runtime;
  for (const job of ['billing.a', 'orders.a']) await rig.add(job);
  await rig.send('run', 'billing.a');
  await rig.pass('2s');
  await rig.send('run', 'orders.a');
  await rig.work();
  await rig.pass('1m');
  const first = { at: '2027-03-01T00:00:00.000Z', failed: 0 };
  expect(await counted(rig)).toMatchObject([{ ...first, succeeded: 2, meanLag: 1000, worstLag: 2000 }]);

  await rig.send('run', 'orders.a');
  await rig.work(failedForGood);
  await rig.pass('10s');
  const wanted = { name: 'billing', role: 'viewer' as const, prefixes: ['billing.', 'billing.a'] };
  await store.transaction((transaction) => insertToken(transaction, planToken(rootAccess, wanted, topics, rig.now)));
  await Promise.all([countEndedRuns(store), countEndedRuns(store)]);
  expect(await counted(rig)).toMatchObject([
    { succeeded: 2 },
    { at: '2027-03-01T00:01:00.000Z', succeeded: 0, failed: 1 },
  ]);
  expect(await counted(rig, ['billing.'])).toMatchObject([{ ...first, succeeded: 1, meanLag: 2000 }]);
});

test('more runs than one pass takes are all counted, though many end in one millisecond', async () => {
  const rig = await Rig.open();
  await rig.add('wide', { shards: 1000 });
  for (let round = 0; round < 6; round++) {
    await rig.send('run', 'wide');
    await rig.finish(await rig.claim(1000));
    rig.now += round % 2;
  }
  await rig.pass('10s');
  expect(await counted(rig)).toMatchObject([{ succeeded: 6000 }]);
});
