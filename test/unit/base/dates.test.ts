import { expect, test } from 'vitest';
import { date } from '../../../schemas/time.js';

test.each(['2027-01-05', ' 2027/1/5', '2027.01.05', '20270105', 20270105, '2027年1月5日', '2027 年 01 月 05 号'])(
  'the date %s is read year first',
  (text) => expect(date.parse(text)).toBe('2027-01-05'),
);

test.each(['05/01/2027', '05012027', '2027115', 2027, '20270230', '2027年1月'])(
  '%s is refused with an example',
  (text) => expect(date.safeParse(text).error?.message).toContain('year first, such as 2027-01-31'),
);
