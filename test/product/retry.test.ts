import { expect, it } from 'vitest';
import { freshEnvironment } from '../support/environment.js';
import { belfry, Product } from '../support/product.js';

it('a retry of many runs needs a filter or all, and can be counted first', async () => {
  const settings = await freshEnvironment();
  const server = await Product.start(settings, '--services', 'api,runner');
  for (const job of ['a', 'b']) {
    await server.call('PUT', `/jobs/${job}`, { handler: 'http', params: { url: `${server.url}/api/v1/jobs` } });
    await server.call('POST', `/jobs/${job}/run`);
  }
  const attempts = async () => (await server.runs({ state: 'failed' })).map(({ attempt }) => attempt);
  await expect.poll(attempts).toEqual([1, 1]);
  for (const body of [undefined, {}, { job: null }, { state: 'failed' }, { all: false }, { dryRun: true }]) {
    const refused = await server.request('POST', '/runs/retry?job=', body);
    expect([refused.status, refused.body.detail]).toEqual([400, expect.stringContaining('Give a filter')]);
  }
  expect(await server.call('POST', '/runs/retry', { all: true, dryRun: true })).toEqual({ matched: 2 });
  expect(await server.call('POST', '/runs/retry?job=a&dryRun=true', { job: null })).toEqual({ matched: 1 });
  const retry = (...args: string[]) => belfry({ ...settings, BELFRY_URL: server.url }, 'run', 'retry', ...args);
  expect((await retry('--all', '--dry-run')).stdout).toBe('2 runs would run again.\n');
  expect(await attempts()).toEqual([1, 1]);
  expect((await retry('--all')).stdout).toBe('2 runs will run again.\n');
  await expect.poll(attempts).toEqual([2, 2]);
});
