import { expect, test } from 'vitest';
import { runTo } from '../product/server.js';
import { startEmpty } from './shop.js';
import { Visitor } from './visitor.js';

test('the editor changes only what was meant, keeps a draft, and undoes nobody unasked', async () => {
  const { server } = await startEmpty();
  const trigger = { cron: '0 0 8 * * *', timezone: 'UTC', jitter: '10s' };
  const job = { handler: 'http', params: { url: 'http://127.0.0.1:1/{{ input.id }}' }, trigger, retry: { delays: [] } };
  await server.call('PUT', '/jobs/close', job);
  const visitor = await Visitor.open(server);
  const { page } = visitor;
  await visitor.signIn();
  await visitor.visit('/jobs/close/try');
  await visitor.press('Show the request');
  await visitor.sees('input.id is missing');
  expect(visitor.faults.splice(0)).toEqual([expect.stringContaining('status of 400')]);
  await page.getByLabel('Input').fill('id: 9007199254740993');
  await visitor.press('Show the request');
  await visitor.sees('POST http://127.0.0.1:1/9007199254740993');
  await visitor.audit('the request');

  await visitor.visit('/jobs/close/edit');
  expect(await page.getByLabel('Retries').inputValue()).toBe('none');
  for (const kind of ['every', 'cron']) await page.getByLabel('Trigger', { exact: true }).selectOption(kind);
  await page.getByLabel('Handler').fill('publish');
  await page.getByLabel('Topic').fill('orders.due');
  await page.getByLabel('Cron expression').fill('0 0 8 ? * 2');
  await visitor.sees('Tuesday', page.getByRole('region', { name: 'When it runs' }));
  await page.getByLabel('Dialect').selectOption('quartz');

  await visitor.follow('Workers');
  await page.goBack();
  await visitor.sees('These changes of yours are not saved');
  await server.call('PUT', '/jobs/close/cron', { cron: '0 9 * * *' });
  await visitor.press('Save');
  await visitor.sees('Someone has changed this job');
  expect((await server.call('GET', '/jobs/close')).handler).toBe('http');
  await visitor.audit('the conflict');
  await visitor.press('Save');
  await visitor.heading('close').waitFor();
  expect(await server.call('GET', '/jobs/close/definition')).toEqual({
    ...{ ...job, key: 'close', handler: 'publish', params: { topic: 'orders.due' } },
    trigger: { ...trigger, cron: '0 0 8 ? * 2', dialect: 'quartz' },
  });
  await server.call('DELETE', '/jobs/close');
  await visitor.sees('Not found');

  await visitor.visit('/runs?from=2030-01-01T00:00:00.000Z');
  await visitor.follow('Runs');
  await expect.poll(() => page.getByLabel('From').inputValue()).toBe('');
});

test('a person sets limits, sees them at work, closes the breaker and sets a timer again', async () => {
  const { server } = await startEmpty();
  const rate = ['100/s', { limit: '1/h', by: 'input.shop' }];
  const job = { key: 'bill', handler: 'invoice', retry: { delays: [] }, rate, concurrency: 5 };
  await server.call('POST', '/jobs', job);
  const visitor = await Visitor.open(server);
  const { page } = visitor;
  await visitor.signIn();
  await visitor.visit('/jobs/bill/edit');
  await page.getByLabel('Concurrency by').fill('input.');
  await visitor.sees('not a valid CEL', page.getByRole('region', { name: 'Flow control' }));
  await page.getByLabel('Concurrency by').fill('input.shop');
  await page.getByLabel('Breaker:').check();
  for (const failures of ['3', '', '1']) await page.getByLabel('Failures that open it').fill(failures);
  await page.getByLabel('Wait before it tries again').fill('1h');
  await visitor.audit('the limits in the form');
  await visitor.press('Save');
  await visitor.heading('bill').waitFor();
  expect(await server.call('GET', '/jobs/bill/definition')).toEqual({
    ...job,
    concurrency: { limit: 5, by: 'input.shop' },
    breaker: { failures: 1, openFor: '1h' },
  });

  const input = { shop: 'north' };
  await runTo(server, 'failed', 'bill', { input });
  await runTo(server, 'queued', 'bill', { input });
  const card = page.getByRole('region', { name: 'Flow control' });
  await visitor.sees('502 Bad Gateway', card);
  await visitor.sees('input.shop north', card);
  await visitor.audit('the limits in use');
  await visitor.press('Reset');
  await visitor.confirm('Reset');
  await visitor.sees('Closed', card);

  await server.call('DELETE', '/jobs/bill/timers/a%2F1');
  await visitor.press('More actions');
  await page.getByRole('menuitem', { name: 'Set a timer' }).click();
  await visitor.confirm('Set a timer', { 'Business key': 'a/1', Delay: '1h' });
  await visitor.sees('The timer is already cancelled');
  await page.getByLabel('set it again').check();
  await visitor.confirm('Set a timer');
  await visitor.sees('Timer · Generation 1');
});
