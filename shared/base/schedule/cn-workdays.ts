import { dateOfDay, dayOfDate } from './days.js';

// Mainland China's holidays and make-up working days, from the State Council's yearly notices as compiled by the
// chinese-days package (1.5.7) and, for 2027, by holiday-cn. `10-01+7` is seven days from 1 October.
const years: Record<number, { off: string; work: string }> = {
  2020: { off: '01-01 01-24+10 04-04+3 05-01+5 06-25+3 10-01+8', work: '01-19 04-26 05-09 06-28 09-27 10-10' },
  2021: {
    off: '01-01+3 02-11+7 04-03+3 05-01+5 06-12+3 09-19+3 10-01+7',
    work: '02-07 02-20 04-25 05-08 09-18 09-26 10-09',
  },
  2022: {
    off: '01-01+3 01-31+7 04-03+3 04-30+5 06-03+3 09-10+3 10-01+7 12-31',
    work: '01-29 01-30 04-02 04-24 05-07 10-08 10-09',
  },
  2023: { off: '01-01+2 01-21+7 04-05 04-29+5 06-22+3 09-29+8', work: '01-28 01-29 04-23 05-06 06-25 10-07 10-08' },
  2024: {
    off: '01-01 02-10+8 04-04+3 05-01+5 06-10 09-15+3 10-01+7',
    work: '02-04 02-18 04-07 04-28 05-11 09-14 09-29 10-12',
  },
  2025: { off: '01-01 01-28+8 04-04+3 05-01+5 05-31+3 10-01+8', work: '01-26 02-08 04-27 09-28 10-11' },
  2026: { off: '01-01+3 02-15+9 04-04+3 05-01+5 06-19+3 09-25+3 10-01+7', work: '01-04 02-14 02-28 05-09 09-20 10-10' },
  2027: { off: '01-01+3 02-05+9 04-03+3 05-01+5 06-09 09-15 10-01+7', work: '01-31 02-14 05-08 09-26 10-09' },
};

export const cnYears: number[] = Object.keys(years).map(Number);
export const cnDaysOff: string[] = Object.entries(years).flatMap(([year, { off }]) => datesIn(year, off));
export const cnWorkdays: string[] = Object.entries(years).flatMap(([year, { work }]) => datesIn(year, work));

function datesIn(year: string, stretches: string): string[] {
  return stretches.split(' ').flatMap((stretch) => {
    const [start, length = 1] = stretch.split('+');
    const first = dayOfDate(`${year}-${start}`);
    return Array.from({ length: Number(length) }, (_, index) => dateOfDay(first + index));
  });
}
