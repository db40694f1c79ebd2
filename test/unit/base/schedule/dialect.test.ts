import { describe, expect, it } from 'vitest';
import { resolveDialect } from '../../../../shared/base/schedule/cron/dialect.js';
import type { Dialect } from '../../../../shared/base/schedule/cron/fields.js';

describe('choosing a dialect', () => {
  it.each([
    ['0 9 * * 1', 'unix'],
    [' @Daily ', 'unix'],
    ['0\t9  * * mon', 'unix'],
    ['0 0 9 * * 1', 'spring'],
    ['0 0 9 ? * 0', 'spring'],
    ['0 0 22-2 * * ?', 'quartz'],
    ['0 0 9 ? * 1 2030', 'quartz'],
    ['0 0 9 ? * MON-FRI', 'quartz'],
    ['0 0 9 ? * 1-7', 'quartz'],
  ])('reads "%s" as %s', (expression, dialect) => {
    expect(resolveDialect(expression)).toBe(dialect);
  });

  it('shows both readings where they differ', () => {
    expect(() => resolveDialect('0 0 9 ? * 1')).toThrow(/^dialect: .*on Monday" in spring.*on Sunday" in quartz/);
    expect(() => resolveDialect('0 0 9 ? * 6L')).toThrow(/last Saturday.*last Friday/);
  });

  it('keeps a dialect that is given', () => {
    expect(resolveDialect('0 0 9 ? * 1', 'spring')).toBe('spring');
    expect(resolveDialect('0 0 9 ? * 1', 'quartz')).toBe('quartz');
  });

  it('gives one error where both agree on it, else both', () => {
    expect(() => resolveDialect('0 0 25 * * ?')).toThrow(/^cron: in the hour field, 25 is out of range; use 0-23$/);
    expect(() => resolveDialect('0 0 9 ? * 8')).toThrow(/as spring: .*0-7.*As quartz: .*1-7/);
  });

  it('refuses an unknown dialect', () => {
    expect(() => resolveDialect('* * * * *', 'jenkins' as Dialect)).toThrow(/^dialect: .*unix, spring or quartz/);
  });
});

describe('refusals name the field and the fix', () => {
  it.each<[Dialect, string, RegExp]>([
    ['unix', '0 8x * * *', /hour field.*use 0-23/],
    ['quartz', '0 0 8x * * ?', /hour field.*use 0-23/],
    ['quartz', '0 1.5 * * * ?', /minute field.*use 0-59/],
    ['quartz', '1,,2 * * * * ?', /second field.*remove the spare comma/],
    ['quartz', '0 0 1，2 * * ?', /hour field.*full-width comma; use ","/],
    ['quartz', '0 0/0 * * * ?', /minute field.*step of 0/],
    ['quartz', '0 0 0 1 1 ? 28', /year field.*use 1970-2099/],
    ['quartz', '0 0 0 ? * MON/2', /day-of-week field.*ignores the step/],
    ['quartz', '0 0 0 1 JAN/2 ?', /month field.*ignores the step/],
    ['quartz', '0 0 0 1 * MON', /day-of-month and day-of-week fields; write \?/],
    ['quartz', '0 0 0 ? * 2#1,4', /day-of-week field.*only alone/],
    ['quartz', '0 0 0 ? * 2#6', /day-of-week field.*#1 to #5/],
    ['quartz', '@daily', /use the unix or spring dialect/],
    ['unix', '0/5 * * * *', /minute field.*write 0-59\/5/],
    ['unix', '0 22-2 * * *', /hour field.*write 22-23,0-2/],
    ['unix', '0 0 * * FRI-MON', /day-of-week field.*write 5-7,0-1/],
    ['unix', '0 0 * * ?', /day-of-week field.*write \*/],
    ['unix', '@reboot', /use one of @yearly/],
    ['unix', '0 0 9 * * *', /unix takes 5 fields.*has 6/],
    ['spring', '0 0 22-2 * * *', /hour field.*write 22-23,0-2/],
    ['spring', '0 0 0 * * FRI-MON', /day-of-week field.*backwards/],
    ['spring', '0 0 0 * * SUN-SUN', /day-of-week field.*whole week/],
  ])('%s "%s"', (dialect, expression, message) => {
    expect(() => resolveDialect(expression, dialect)).toThrow(message);
    expect(() => resolveDialect(expression, dialect)).toThrow(/^cron: /);
  });

  it.each(['L', 'L-3', '15W', 'LW'])('unix has no %s', (date) => {
    expect(() => resolveDialect(`0 0 ${date} * *`)).toThrow(/day-of-month field, unix has no.*six fields/);
  });

  it.each(['6L', '6#3'])('unix has no %s', (weekday) => {
    expect(() => resolveDialect(`0 0 * * ${weekday}`)).toThrow(/day-of-week field, unix has no.*six fields/);
  });

  it('counts the fields', () => {
    expect(() => resolveDialect('')).toThrow(/needs 5 fields.*has 0/);
  });

  it('takes 256 characters and no more', () => {
    expect(resolveDialect('* * * * *'.padEnd(256))).toBe('unix');
    expect(() => resolveDialect('* * * * *'.padEnd(257))).toThrow(/^cron: .*256 characters/);
  });
});
