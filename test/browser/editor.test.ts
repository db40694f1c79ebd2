import { expect, test } from 'vitest';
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
