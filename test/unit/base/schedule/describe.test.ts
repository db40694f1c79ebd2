import { expect, it } from 'vitest';
import { Refusal } from '../../../../schemas/errors.js';
import type { Dialect } from '../../../../shared/base/schedule/cron/fields.js';
import { describeCron } from '../../../../shared/base/schedule/describe.js';

it.each<[Dialect, string, string]>([
  ['unix', '30 18 * * mon-fri', 'At 18:30, Monday through Friday'],
  ['unix', '0 8 1 * 1', 'At 08:00, on day 1 of the month, and on Monday'],
  ['unix', '0 8 */2 * 1', 'At 08:00, every 2 days in a month, only on Monday'],
  ['unix', '*/90 * * * *', 'Every hour'],
  ['unix', ' @WEEKLY', 'At 00:00, only on Sunday'],
  ['spring', '@hourly', 'Every hour'],
  ['spring', '0 0 8 1 * 1', 'At 08:00, on day 1 of the month, only on Monday'],
  ['spring', '0 0 8 * * */4', 'At 08:00, only on Monday and Friday'],
  ['quartz', '0 0 8 ? * 1', 'At 08:00, only on Sunday'],
  ['quartz', '0 /5 * * * ?', 'Every 5 minutes'],
])('describes %s "%s"', (dialect, expression, words) => {
  expect(describeCron(expression, dialect)).toBe(words);
});

it.each([
  ['0 18 * * *', '每天 18:00'],
  ['0 18 * * 1-5', '每星期一至星期五 18:00'],
  ['0 9 * * 1', '每星期一 09:00'],
  ['0 9 * * 1,3,5', '每星期一、星期三、星期五 09:00'],
  ['0 9 1 * *', '每月 1 号 09:00'],
])('describes "%s" in Chinese', (expression, words) => {
  expect(describeCron(expression, 'unix', 'zh')).toBe(words);
});

it('has no words for an invalid expression', () => {
  expect(() => describeCron('0 22-2 * * *', 'unix')).toThrow(Refusal);
});
