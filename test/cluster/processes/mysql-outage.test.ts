import { expect, onTestFinished, test } from 'vitest';
import { patiently } from '../../product/server.js';
import { freshEnvironment } from '../../support/environment.js';
import { Product } from '../../support/product.js';
import { TcpProxy } from '../../support/proxy.js';
import { startTarget } from '../../support/target.js';
import { unhurried } from './kcat.js';

async function behindProxy() {
  const settings = await freshEnvironment();
  const url = new URL(String(settings.BELFRY_MYSQL_URL));
  const mysql = await TcpProxy.start(url.host);
  onTestFinished(() => mysql.close());
  url.host = mysql.address;
  return { mysql, settings: { ...settings, BELFRY_MYSQL_URL: url.href } };
}

test.each([/INSERT INTO belfry_workers/, /INSERT INTO belfry_jobs/])(
  'a start outlasts losing MySQL at %s',
  async (step) => {
    const { mysql, settings } = await behindProxy();
    mysql.loseAnswersTo(step, 1);
    const example = ['--file', 'examples/hello/belfry.yaml', '--handlers', 'examples/hello/handlers.js'];
    const server = await Product.start(settings, ...example, '--services', 'api,runner');
    expect(mysql.answersToLose).toBe(0);
    expect((await server.call('GET', '/workers')).items).toHaveLength(1);
    expect((await server.call('GET', '/jobs')).items).toHaveLength(2);
  },
);

test('when MySQL comes back, every service resumes and each slot is called once', patiently, async () => {
  const { mysql, settings } = await behindProxy();
  const server = await Product.start({ ...settings, BELFRY_LEASE: '5s' });
  const target = await startTarget();
  const job = { handler: 'http', params: { url: target.url }, overlap: 'allow', onUnknown: 'fail' };
  await server.call('PUT', '/jobs/tick', { ...job, trigger: { every: '500ms' } });
  await expect.poll(() => target.calls.length, unhurried).toBeGreaterThan(1);

  mysql.cut();
  for (const path of ['/jobs', '/export']) {
    expect(await server.request('GET', path)).toMatchObject({ status: 503, body: { code: 'unavailable' } });
  }
  const { attempts } = mysql;
  await expect.poll(() => mysql.attempts, unhurried).toBeGreaterThan(attempts + 30);
  mysql.restore();

  const to = new Date().toISOString();
  const called = (): string[] => target.calls.map(({ run }) => run.key);
  await expect.poll(() => called().some((key) => key > to), unhurried).toBe(true);
  const unfinished = async () => (await server.runs({ to })).filter(({ finishedAt }) => !finishedAt);
  await expect.poll(unfinished, unhurried).toEqual([]);
  const slots = (await server.runs({ to })).map(({ key }) => Date.parse(key));
  expect(slots).toEqual(slots.map((_slot, index) => Number(slots[0]) + index * 500));
  expect(called()).toEqual([...new Set(called())]);
});
