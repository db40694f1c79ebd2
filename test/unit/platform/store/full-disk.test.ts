import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../../../support/environment.js';
import { Product } from '../../../support/product.js';

test('embedded, /readyz shows a full disk until there is room again', async () => {
  const data = temporaryFolder();
  const server = await Product.start({ BELFRY_DATA: data, BELFRY_TOKEN: 'test-token' }, '--services', 'api');
  // No write to a file succeeds, as on a full disk.
  const limitFiles = (size: string) => execFileSync('prlimit', [`--pid=${server.child.pid}`, `--fsize=${size}:`]);
  const readiness = async () => {
    const response = await fetch(`${server.url}/readyz`);
    return [response.status, (await response.json()).store];
  };

  limitFiles('1');
  expect(await server.request('PUT', '/jobs/report', { handler: 'report' })).toMatchObject({ status: 503 });
  expect(await server.request('GET', '/jobs')).toMatchObject({ status: 200 });
  const full = [503, expect.stringContaining(`the disk of ${data} has room`)];
  expect([await readiness(), await readiness()]).toEqual([full, full]);

  limitFiles('unlimited');
  expect(await readiness()).toEqual([200, 'ok']);
});
