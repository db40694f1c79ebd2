import { expect, test } from 'vitest';
import { freshEnvironment } from '../support/environment.js';
import { Product } from '../support/product.js';

test('without Redis a process is not ready, unless only its store is asked about', async () => {
  const { url } = await Product.start(
    await freshEnvironment({ BELFRY_REDIS_URL: 'redis://127.0.0.1:1' }),
    '--services',
    'api',
  );
  const statuses = ['/readyz', '/readyz?only=store'].map(async (path) => (await fetch(url + path)).status);
  expect(await Promise.all(statuses)).toEqual([503, 200]);
});
