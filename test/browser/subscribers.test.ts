import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { startEmpty } from './shop.js';
import { Visitor } from './visitor.js';

const workbook = fileURLToPath(new URL('../fixtures/subscribers/readers.xlsx', import.meta.url));

test('bar an address, import a workbook, give the list a title, import again in Chinese, and delete it', async () => {
  const { server } = await startEmpty();
  const visitor = await Visitor.open(server);
  const { page } = visitor;
  const check = async (step: string, words: string) => {
    await visitor.sees(words);
    await visitor.audit(step);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `lists-${step}.png`) });
  };
  const choose = async (menu: string, name: string) => {
    await visitor.press(menu);
    await page.getByRole('menuitem', { name }).click();
  };
  await visitor.signIn();
  await visitor.visit('/subscribers');
  await visitor.press('Block an address');
  await visitor.confirm('Block an address', { List: 'readers', 'Mail address': 'bo@example.com' });
  await check('barred', 'There is no list readers');
  await visitor.press('Done');

  await visitor.press('Import');
  await page.getByLabel('CSV or Excel file').setInputFiles(workbook);
  await check('form', 'Only if several sheets');
  await visitor.confirm('Import', { List: 'readers' });
  await check('imported', 'Added: 1. Already there: 0. Left earlier: 1. Bad rows: 1.');
  await visitor.press('Done');

  await visitor.follow('readers');
  await visitor.settle();
  await choose('More actions', 'Set the title');
  await visitor.confirm('Set the title', { Title: '技术早报' });
  await check('titled', '技术早报');

  await visitor.press('中文');
  await visitor.press('导入');
  const buffer = Buffer.from('安娜,ana@example.com,退订');
  await page.getByLabel('CSV 或 Excel 文件').setInputFiles({ name: 'more.csv', mimeType: 'text/csv', buffer });
  await visitor.confirm('导入');
  await check('chinese', '其中 1 人此前处于订阅状态');
  await visitor.press('完成');
  await choose('更多操作', '删除');
  await check('delete', '等待中的邮件不再发送');
  await visitor.confirm('删除');
  await visitor.sees('还没有订阅者');
  expect((await server.call('GET', '/lists')).items).toEqual([]);
});
