import { appendFileSync, cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freshEnvironment, temporaryFolder } from '../../support/environment.js';
import { Product, projectRoot } from '../../support/product.js';

const example = 'examples/sharded-reconciliation';
const sample = join(projectRoot, example, 'sample');
const key = '2027-01-31';
const totals = { accounts: 9, gapCents: 1850, mismatched: [101, 106, 108] };

async function reconcile(folder: string) {
  const settings = await freshEnvironment({ STATEMENTS: folder });
  const files = ['--file', `${example}/belfry.yaml`, '--handlers', `${example}/handlers.js`];
  const belfry = await Product.start(settings, ...files);
  await belfry.call('POST', '/jobs/reconcile.compare/run', { key });
  return {
    belfry,
    shards: () => belfry.runs({ job: 'reconcile.compare', key }),
    summaries: () => belfry.runs({ job: 'reconcile.summary', key }),
  };
}

test('each shard compares its own accounts, and one summary adds them up', async () => {
  const { belfry, shards, summaries } = await reconcile(sample);

  await expect.poll(summaries).toMatchObject([{ state: 'succeeded', source: 'after', attempt: 1, output: totals }]);
  expect(await shards()).toMatchObject([
    { shard: 0, output: { accounts: 3, gapCents: -700, mismatched: [108] } },
    { shard: 1, output: { accounts: 2, gapCents: 50, mismatched: [101] } },
    { shard: 2, output: { accounts: 2, gapCents: 2500, mismatched: [106] } },
    { shard: 3, output: { accounts: 2, gapCents: 0, mismatched: [] } },
  ]);
  await expect.poll(() => belfry.output).toContain(`Reconciled ${key}: ${JSON.stringify(totals)}`);
});

test('a failed shard holds the summary back until that shard alone is retried', async () => {
  const folder = temporaryFolder();
  cpSync(sample, folder, { recursive: true });
  appendFileSync(join(folder, 'bank.csv'), '106,25.00\n');
  const { belfry, shards, summaries } = await reconcile(folder);

  await expect.poll(summaries).toMatchObject([{ state: 'skipped', attempt: 0 }]);
  const failed = { state: 'failed', error: expect.stringContaining('bank.csv: cannot read the line "106,25.00"') };
  await expect
    .poll(shards)
    .toMatchObject([{ state: 'succeeded' }, { state: 'succeeded' }, failed, { state: 'succeeded' }]);

  cpSync(sample, folder, { recursive: true });
  await belfry.call('POST', '/runs/retry', { job: 'reconcile.compare', key });
  await expect.poll(summaries).toMatchObject([{ state: 'succeeded', attempt: 1, output: totals }]);
  expect((await shards()).map(({ attempt }) => attempt)).toEqual([1, 1, 2, 1]);
});
