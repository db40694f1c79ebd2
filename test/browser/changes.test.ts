import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startEmpty } from './shop.js';
import { Visitor } from './visitor.js';

test('compare a canary, promote it, roll that back, and drop it in Chinese on a phone', async () => {
  const { server } = await startEmpty();
  const job = { handler: 'work', params: { say: 'Hello' }, retry: { delays: [] } };
  await server.call('PUT', '/jobs/greet', job);
  await server.call('PUT', '/jobs/greet', {
    ...job,
    canary: { percent: 50, handler: 'invoice', params: { say: 'No' } },
  });
  await server.call(
    'POST',
    '/commands',
    [...'abcdefgh'].map((key) => ({ type: 'run', job: 'greet', data: { key } })),
  );
  await expect.poll(async () => (await server.runs()).filter(({ finishedAt }) => finishedAt)).toHaveLength(8);
  const failed = (await server.runs()).filter(({ canary }) => canary).length;

  const visitor = await Visitor.open(server);
  const { page } = visitor;
  const dialog = page.getByRole('dialog');
  const check = async (step: string, words: string, within = page.locator('body')) => {
    await visitor.sees(words, within);
    await visitor.audit(step);
    const folder = process.env.SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `changes-${step}.png`), fullPage: true });
  };
  await visitor.signIn();
  await visitor.visit('/jobs/greet');
  await check('canary', 'handler: "work" → "invoice"');
  expect(await page.locator('.sides tr', { hasText: 'Failed' }).locator('td').allInnerTexts()).toEqual([
    expect.stringMatching(/^0\s*$/),
    `${failed} (100%)`,
  ]);
  expect(await page.getByText('By command · Canary').count()).toBe(failed);

  await visitor.press('Promote');
  await visitor.confirm('Promote');
  await page.getByRole('tab', { name: 'Versions' }).click();
  await page.getByText('Compare two versions').click();
  await page.getByLabel('From version').selectOption('1');
  await check('versions', 'params.say: "Hello" → "No"', page.locator('details[open]'));
  await visitor.press('Roll back: Version 2');
  await check('rollback', 'handler: "invoice" → "work"', dialog);
  await visitor.confirm('Roll back');
  await visitor.sees('A rollback to version 2');

  await visitor.press('中文');
  await page.setViewportSize({ width: 375, height: 800 });
  await check('phone', '耗时中位数');
  await visitor.press('放弃灰度');
  await visitor.confirm('放弃灰度');
  await visitor.sees('已放弃灰度');
  expect(await server.call('GET', '/jobs/greet/definition')).toEqual({ key: 'greet', ...job });

  await server.call('DELETE', '/jobs/greet');
  await visitor.press('恢复: 版本 5');
  await visitor.confirm('恢复');
  await visitor.sees('任务已恢复');
  expect(await server.call('GET', '/jobs/greet')).toMatchObject({ state: 'stopped', version: 6 });
});
