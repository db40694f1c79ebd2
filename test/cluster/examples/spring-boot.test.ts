import { expect, test } from 'vitest';
import { freshEnvironment } from '../../support/environment.js';
import { Product } from '../../support/product.js';
import { Program } from './program.js';

const example = 'examples/spring-boot';
const job = 'billing.issue-invoices';

test('a Spring Boot service registers its job, runs its bean and reports back', { timeout: 600_000 }, async () => {
  const maven = new Program({}, 'mvn', '--batch-mode', '--quiet', '--file', example, 'package');
  expect(await maven.exited, maven.output).toBe(0);

  const environment = await freshEnvironment();
  const belfry = await Product.start(environment);
  const topic = `invoice-runs-${environment.BELFRY_TOPIC_PREFIX}`;
  const boot = () =>
    new Program(environment, 'java', '-jar', `${example}/target/billing.jar`, `--billing.runs-topic=${topic}`);
  const adds = async () => {
    const { items } = await belfry.call('GET', `/audit?job=${job}`);
    return items.filter(({ type }: { type: string }) => type === 'add');
  };
  const runOf = async (key: string) => (await belfry.runs({ job, key }))[0];
  const billedIn = ({ output }: Program) => [...output.matchAll(/Issued the invoices \[(\S+)\/ada/g)].map(([, m]) => m);

  const service = boot();
  await service.prints(/Started BillingApplication/);
  await expect.poll(adds).toMatchObject([{ actor: 'billing', via: 'kafka', ok: true }]);
  expect(await belfry.call('GET', `/jobs/${job}`)).toMatchObject({
    state: 'active',
    trigger: { cron: '0 0 2 1 * *', dialect: 'spring', timezone: 'Asia/Shanghai' },
    handler: 'publish',
    params: { topic, awaitResult: true },
  });

  await belfry.call('POST', `/jobs/${job}/run`, { key: 'good', input: { month: '2020-01' } });
  await belfry.call('POST', `/jobs/${job}/run`, { key: 'bad', input: { month: 'January' } });
  await expect
    .poll(() => runOf('good'))
    .toMatchObject({ state: 'succeeded', attempt: 1, output: { invoices: ['2020-01/ada', '2020-01/lin'] } });
  await expect
    .poll(() => runOf('bad'))
    .toMatchObject({ state: 'failed', attempt: 1, error: expect.stringContaining("'January' could not be parsed") });
  await service.kill('SIGTERM');
  expect(billedIn(service)).toEqual(['2020-01']);

  // A run with no input, handed over while the service is away, is done when it is back.
  const { scheduledFor } = await belfry.call('POST', `/jobs/${job}/run`, { key: 'away' });
  await expect.poll(() => runOf('away')).toMatchObject({ state: 'running' });
  await belfry.call('POST', `/jobs/${job}/stop`, {});
  const rebooted = boot();
  await rebooted.prints(/Started BillingApplication/);
  await expect.poll(() => runOf('away')).toMatchObject({ state: 'succeeded', attempt: 1 });
  const inShanghai = new Date(Date.parse(scheduledFor) + 8 * 3_600_000);
  const lastMonth = new Date(inShanghai.setUTCDate(0)).toISOString().slice(0, 7);
  await expect.poll(() => billedIn(rebooted)).toEqual([lastMonth]);

  // Registering again does not undo the operator's stop.
  await expect.poll(adds).toMatchObject([{ ok: true }, { ok: true }]);
  expect(await belfry.call('GET', `/jobs/${job}`)).toMatchObject({ state: 'stopped' });
});
