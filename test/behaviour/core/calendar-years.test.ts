import { expect, it } from 'vitest';
import { rootAccess } from '../../../shared/core/access/access.js';
import { Calendars, ownCalendars } from '../../../shared/core/jobs/calendars.js';
import { applyFile } from '../../../shared/features/belfry-file/apply.js';
import { sql } from '../../../shared/platform/store/sql.js';
import { Rig } from '../../support/rig.js';

const applier = { access: rootAccess, via: 'http', mode: 'replace' } as const;
const atNine = { cron: '0 9 * * *', timezone: 'Asia/Shanghai' };
const aboutCalendar = expect.stringContaining('The calendar');

/** As the first release stored a calendar. */
async function storeWithoutYears(rig: Rig, name: string, daysOff: string[], workdays: string[]): Promise<void> {
  const days = JSON.stringify({ weekend: ['sat', 'sun'], daysOff, workdays });
  await rig.runtime.store.write(sql`INSERT INTO belfry_calendars (name, days) VALUES (${name}, ${days})`);
}

it('a stored calendar without years is unchanged by its file, and is quiet until it runs out', async () => {
  const rig = await Rig.open({ now: '2027-04-30T02:00:00Z' });
  const office = { name: 'office', daysOff: ['2027-01-01', '2027-05-03', '2027-12-24', '2028-01-01'], workdays: [] };
  await storeWithoutYears(rig, office.name, office.daysOff, []);
  expect((await applyFile(rig.runtime, { calendars: [office] }, applier)).calendars[0]?.change).toBe('unchanged');
  expect(await ownCalendars(rig.runtime.store)).toEqual([{ ...office, weekend: ['sat', 'sun'] }]);

  const job = await rig.add('a', { trigger: { ...atNine, calendar: 'office' } });
  expect(job.nextFireAt).toBe('2027-05-04T01:00:00.000Z');
  expect(job.warnings).not.toContainEqual(aboutCalendar);
  const later = await rig.add('b', { trigger: { ...atNine, calendar: 'office', startAt: '2028-01-01T00:00:00Z' } });
  expect(later.warnings).toContainEqual(expect.stringContaining('not complete for 2028'));
});

it('days that a user laid over cn-workdays for 2027 combine with the built-in year', async () => {
  const rig = await Rig.open({ now: '2027-01-01T00:00:00Z' });
  // Two of the state's dates, a company holiday on a make-up day, and a holiday that the company works.
  await storeWithoutYears(rig, 'cn-workdays', ['2027-01-01', '2027-02-14'], ['2027-01-31', '2027-10-07']);
  const calendar = await new Calendars(rig.runtime.store).find('cn-workdays');
  const worked = (dates: string[]) => dates.map((date) => calendar?.isWorkday(`2027-${date}`));
  expect(worked(['01-01', '01-31', '02-14', '10-07'])).toEqual([false, true, false, true]);
  expect(worked(['02-05', '05-08', '10-06', '10-08'])).toEqual([false, true, false, true]);
  const job = await rig.add('a', { trigger: { ...atNine, calendar: 'cn-workdays' } });
  expect(job.warnings).not.toContainEqual(aboutCalendar);
});

it('years are stored in order, once each', async () => {
  const rig = await Rig.open();
  const save = async (years: number[]) =>
    (await applyFile(rig.runtime, { calendars: [{ name: 'office', years }] }, applier)).calendars[0]?.change;
  expect([await save([2028, 2027, 2028]), await save([2027, 2028])]).toEqual(['created', 'unchanged']);
  expect(await ownCalendars(rig.runtime.store)).toMatchObject([{ years: [2027, 2028] }]);
});
