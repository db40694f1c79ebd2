import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readDate } from '../../../../../shared/features/digest/feeds/dates.js';

test.each([
  ['Mon, 06 Apr 2020 08:28:46 +0800', '2020-04-06T00:28:46Z'],
  ['Mon,6 Apr 20 08:28 GMT', '2020-04-06T08:28:00Z'],
  ['Monday, 06-Apr-20 08:28:46 EDT', '2020-04-06T12:28:46Z'],
  ['2020-04-06T08:28:46.123456-03:30', '2020-04-06T11:58:46.123Z'],
  ['2020-04-06T08:28:46+08:00[Asia/Shanghai]', '2020-04-06T00:28:46Z'],
  ['2020-04-06 08:28:46 +0800 CST', '2020-04-06T00:28:46Z'],
  ['2020-04-06 08:28:46 GMT+8', '2020-04-06T00:28:46Z'],
  ['20200406T082846Z', '2020-04-06T08:28:46Z'],
  ['Mon Apr 06 2020 08:28:46 GMT+0800 (中国标准时间)', '2020-04-06T00:28:46Z'],
  ['Mon Apr 06 08:28:46 +0000 2020', '2020-04-06T08:28:46Z'],
  ['周一, 06 4月 2020 08:28:46 +0800', '2020-04-06T00:28:46Z'],
  ['星期五, 06 十一月 2020 08:28:46 CST', '2020-11-06T00:28:46Z'],
  ['mar, 07 abr 2020 08:28:46 +0200', '2020-04-07T06:28:46Z'],
  ['1586161726', '2020-04-06T08:28:46Z'],
  ['1586161726123', '2020-04-06T08:28:46.123Z'],
])('%s names its own instant', (text, instant) => {
  for (const zone of ['UTC', 'Asia/Tokyo']) expect(readDate(text, zone)).toBe(Date.parse(instant));
});

test.each([
  ['2020-04-06', '00:00:00'],
  ['20200406', '00:00:00'],
  ['2020/4/6 14:33:05', '14:33:05'],
  ['06.04.2020 14:33', '14:33:00'],
  ['2020年4月6日', '00:00:00'],
  ['2020年04月06日14:33', '14:33:00'],
  ['２０２０年４月６日 星期一 下午2：33', '14:33:00'],
  ['2020年4月6日 14时33分05秒', '14:33:05'],
  ['2020年4月6日 上午12点', '00:00:00'],
  ['April 6th, 2020 at 12:05 a.m.', '00:05:00'],
  ['Mon, Apr 6 2020 12:05:00 PM', '12:05:00'],
  ['Mon Apr  6 14:33:05 2020', '14:33:05'],
])("%s is read in the source's zone", (text, time) => {
  expect(readDate(text, 'Asia/Shanghai')).toBe(Date.parse(`2020-04-06T${time}+08:00`));
  expect(readDate(text, 'UTC')).toBe(Date.parse(`2020-04-06T${time}Z`));
});

test("CST is China's for a source in China, and America's for any other", () => {
  expect(readDate('Mon Jan 06 08:00:00 CST 2020', 'Asia/Shanghai')).toBe(Date.parse('2020-01-06T00:00:00Z'));
  expect(readDate('Mon, 06 Jan 2020 08:00:00 CST', 'UTC')).toBe(Date.parse('2020-01-06T14:00:00Z'));
});

test.each([
  ['2026-03-08 02:30', '2026-03-08T07:30:00Z'],
  ['2026-03-08 03:30', '2026-03-08T07:30:00Z'],
  ['2026-11-01 01:30', '2026-11-01T05:30:00Z'],
  ['2026-11-01 02:30', '2026-11-01T07:30:00Z'],
  ['7/24/2026 12:00', '2026-07-24T16:00:00Z'],
])('%s in New York follows daylight saving', (text, instant) => {
  expect(readDate(text, 'America/New_York')).toBe(Date.parse(instant));
});

test.each([
  '',
  '0',
  'Release 12',
  'yesterday',
  '3小时前',
  '08:28',
  '4月6日',
  '04/06/2020',
  '2021-02-29',
  '2020-13-01',
  '2020-04-06 25:00',
  '2020-04-06 08:00 XYZ',
  '2020-04-06 08:00 +9900',
  '6 jui 2020',
  '0001-01-01T00:00:00Z',
])('"%s" is no date', (text) => {
  expect(readDate(text, 'UTC')).toBeNull();
});

test('reads back what JavaScript writes', () => {
  const seconds = fc.integer({ min: 100_000_000, max: 4_000_000_000 });
  fc.assert(
    fc.property(seconds, (second) => {
      const date = new Date(second * 1000);
      for (const text of [date.toISOString(), date.toUTCString(), date.toString()]) {
        expect(readDate(text, 'Asia/Tokyo'), text).toBe(date.getTime());
      }
    }),
  );
});
