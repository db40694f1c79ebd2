import { expect, test } from 'vitest';
import { freshEnvironment } from '../../support/environment.js';
import { Product } from '../../support/product.js';
import { Program } from './program.js';
import { UserTopic } from './user-topic.js';

const example = 'examples/order-timeout';
const delay = 20_000;
const patiently = { timeout: 120_000, interval: 250 };

const ids = Array.from({ length: 1000 }, (_, index) => 2n ** 62n + BigInt(index));
const paid = ids.filter((id) => id % 2n === 0n);
const unpaid = ids.filter((id) => id % 2n === 1n);

const placing = (orderIds: bigint[]) => orderIds.map((orderId) => ({ orderId }));
const paying = (orderIds: bigint[], status = 'completed') => orderIds.map((orderId) => ({ orderId, status }));

test('with the schedulers down across the deadline, exactly the unpaid orders are closed', async () => {
  const environment = await freshEnvironment();
  const orders = await UserTopic.create(environment, 'orders');
  const payments = await UserTopic.create(environment, 'payments');
  const shop = new Program({ PORT: '0' }, process.execPath, `${example}/shop.js`);
  const [, shopUrl = ''] = await shop.prints(/The shop is at (\S+)\n/);
  const settings = { ...environment, ORDERS_TOPIC: orders.name, PAYMENTS_TOPIC: payments.name, SHOP_URL: shopUrl };
  const startSchedulers = () => Promise.all([1, 2].map(() => Product.start(settings, '--services', 'scheduler')));
  const [api, schedulers] = await Promise.all([
    Product.start(settings, '--services', 'api,runner', '--file', `${example}/belfry.yaml`),
    startSchedulers(),
  ]);
  const keysIn = async (state: string) => (await api.runs({ state })).map(({ key }) => key).sort();
  await expect.poll(() => Promise.all([orders.readers(), payments.readers()]), patiently).toEqual([2, 2]);

  // 100 payments are read before their orders exist, and 100 follow theirs. A declined payment saves no order.
  await payments.send([...paying(paid.slice(0, 100)), ...paying(unpaid.slice(0, 100), 'declined')]);
  await expect.poll(() => payments.consumed()).toBe(200);
  await orders.send(placing(ids.slice(0, 800)));
  await expect.poll(() => orders.consumed()).toBe(800);
  await payments.send(paying(paid.slice(100, 200)));
  await expect.poll(() => payments.consumed()).toBe(300);

  // The other 300 payments sit unread while their orders come due, and so do the last 200 orders.
  await Promise.all(schedulers.map((scheduler) => scheduler.kill()));
  await payments.send(paying(paid.slice(200)));
  await orders.send(placing(ids.slice(800)));
  const lastDeadline = Date.now() + delay;
  await expect.poll(Date.now, patiently).toBeGreaterThan(lastDeadline);
  const overdue = (await api.runs({ state: 'scheduled' })).filter((run) => Date.parse(run.dueAt) <= lastDeadline);
  expect(overdue).toHaveLength(600);
  expect(await payments.consumed()).toBe(300);

  await startSchedulers();
  await expect.poll(() => Promise.all([orders.consumed(), payments.consumed()]), patiently).toEqual([1000, 600]);
  await expect.poll(async () => (await api.runs()).filter((run) => !run.finishedAt), patiently).toEqual([]);

  await shop.kill();
  const closed = [...shop.output.matchAll(/^Closed order (\d+)$/gm)].map(([, id]) => id);
  expect(closed.sort()).toEqual(unpaid.map(String));
  expect(await keysIn('succeeded')).toEqual(unpaid.map(String));
  expect(await keysIn('cancelled')).toEqual(paid.map(String));
}, 300_000);
