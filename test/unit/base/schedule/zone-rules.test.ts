import { Liquid } from 'liquidjs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { showSlots, showTime } from '../../../../cli/output/time.js';
import { createSchedule, upcoming } from '../../../../shared/base/schedule/schedule.js';
import { canonicalZone, localDate } from '../../../../shared/base/schedule/zone.js';
import { zoneRulesVersion } from '../../../../shared/base/schedule/zone-rules.js';
import { renderTemplate } from '../../../../shared/base/templates/liquid.js';
import { readDate } from '../../../../shared/features/digest/feeds/dates.js';
import { renderDigest } from '../../../../shared/features/digest/render.js';

function slots(expression: string, timezone: string, after: string, count = 1): number[] {
  const schedule = createSchedule({ rule: { kind: 'cron', expression, dialect: 'unix', timezone } });
  return upcoming(schedule, Date.parse(after), count);
}

it('names the version of its rules', () => {
  expect(zoneRulesVersion).toMatch(/^\d{4}[a-z]$/);
  expect(zoneRulesVersion >= '2026f').toBe(true);
});

// Node 20 has each of these an hour off.
describe.each([
  ['America/Vancouver', '-07:00'],
  ['Canada/Pacific', '-07:00'],
  ['America/Edmonton', '-06:00'],
  ['America/Inuvik', '-06:00'],
  ['America/Winnipeg', '-05:00'],
  ['America/Havana', '-04:00'],
  ['Africa/Casablanca', '+00:00'],
  ['Africa/El_Aaiun', '+00:00'],
])('%s is at %s on 2027-01-15', (timezone, offset) => {
  const eight = `2027-01-15T08:00:00${offset}`;
  const midnight = Date.parse(`2027-01-15T00:00:00${offset}`);

  it('for a cron', () => {
    expect(slots('0 8 * * *', timezone, '2027-01-15T00:00Z')).toEqual([Date.parse(eight)]);
  });

  it("for a calendar's and an edition's date", () => {
    expect([midnight - 1, midnight].map((time) => localDate(time, timezone))).toEqual(['2027-01-14', '2027-01-15']);
  });

  it("for a digest's date in words", () => {
    const mailAt = (plannedAt: number) => {
      const occasion = {
        title: 'News',
        language: 'en',
        timezone,
        plannedAt,
        day: localDate(plannedAt, timezone),
      } as const;
      return renderDigest([], occasion, { text: '{{ dateInWords }}' }).message.mail?.text;
    };
    expect(mailAt(midnight - 1)).toMatch(/^Thursday,? 14 January 2027$/);
    expect(mailAt(midnight)).toMatch(/^Friday,? 15 January 2027$/);
  });

  it("for a feed's date", () => {
    expect(readDate('2027-01-15 08:00', timezone)).toBe(Date.parse(eight));
  });

  it('for a template', () => {
    const fill = (template: string, zone = timezone) =>
      renderTemplate(template, { scope: { at: new Date(eight), seconds: Date.parse(eight) / 1000 }, timezone: zone });
    expect(fill('{{ at | date_to_xmlschema }}')).toBe(eight);
    expect(fill('{{ "2027-01-15 08:00" | date_to_xmlschema }}')).toBe(eight);
    expect(fill('{{ seconds | date: "%H:%M %Z %%Z" }}')).toBe(`08:00 ${timezone} %Z`);
    expect(fill(`{{ at | date: "%H:%M %Z", "${timezone}" }} {{ at | date: "%Z" }}`, 'UTC')).toBe(
      `08:00 ${timezone} UTC`,
    );
  });

  it('for the command line, also as the zone of the machine', () => {
    expect(showSlots([eight], timezone)).toBe(`Fri 2027-01-15 08:00:00${offset}`);
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('TZ', timezone);
    expect(showTime(eight)).toBe(`2027-01-15 08:00:00${offset}`);
  });
});

it("leaves a template's own offset, and what is no date, to Liquid", () => {
  const template = '{{ 0 | date: "%H:%M %Z", -330 }} {{ "soon" | date: "%H" }} {{ nothing | date: "%H" }}';
  expect(renderTemplate(template, { scope: {}, timezone: 'Asia/Shanghai' })).toBe('05:30 +0530 soon ');
});

// The tests run in St. John's, whose clocks skip from 02:00 to 03:00 on 2027-03-14, and go back on 2027-11-07.
it.each(['2027-03-14T02:30', '2027-03-14T08:00', '2027-11-07T08:00', '2027-11-07T23:30'])(
  "a template shows %s in Shanghai, whatever the machine's clocks do",
  (wall) => {
    const template = '{{ at | date: "%FT%R:%S.%L %s" }} {{ at | date_to_xmlschema }}';
    const at = new Date(`${wall}:01.250+08:00`);
    expect(renderTemplate(template, { scope: { at }, timezone: 'Asia/Shanghai' })).toBe(
      `${wall}:01.250 ${Math.floor(at.getTime() / 1000)} ${wall}:01+08:00`,
    );
  },
);

it("writes each of Liquid's date formats as Liquid does", () => {
  const codes = [...'aAbBcCdDeFgGhHIjklLmMNpPqrRsStTuUVwWxXyYzZn%Q'].map((code) => `%${code} %^${code} %-${code}`);
  const filters = ['date', `date: "${codes} %:z %3N %"`, 'date_to_xmlschema', 'date_to_rfc822', 'date_to_string'];
  const template = [...filters, 'date_to_long_string: "ordinal", "US"'].map((each) => `{{ at | ${each} }}`).join('\n');
  const scope = { at: '2027-06-30T20:04:05.006Z' };
  const own = new Liquid({ timezoneOffset: 'Asia/Kolkata', locale: 'en-US' }).parseAndRenderSync(template, scope);
  expect(renderTemplate(template, { scope, timezone: 'Asia/Kolkata' })).toBe(own);
});

it.each([2498, 2499, 2500, 2899, 2900, 9998])('keeps daylight saving in %i', (year) => {
  for (const timezone of ['America/New_York', 'Australia/Lord_Howe', 'Europe/Dublin', 'Africa/Cairo']) {
    // These zones have had no new rule since Node's copy was made, and that copy has no last year.
    const clock = new Intl.DateTimeFormat('sv-SE', { timeZone: timezone, timeStyle: 'short' });
    const noons = slots('0 12 * * *', timezone, `${year}-01-01T00:00Z`, 500);
    expect(new Set(noons.map((noon) => clock.format(noon)))).toEqual(new Set(['12:00']));
  }
});

it('runs a skipped time when the gap ends, in a year past the listed changes', () => {
  expect(slots('30 2 14 3 *', 'America/New_York', '2827-01-01T00:00Z')).toEqual([Date.parse('2827-03-14T07:00Z')]);
});

it.each([
  ['US/Pacific-New', '-08:00'],
  ['Canada/East-Saskatchewan', '-06:00'],
  ['Asia/Calcutta', '+05:30'],
  ['PRC', '+08:00'],
  ['EST5EDT', '-05:00'],
  ['Etc/GMT-8', '+08:00'],
])('keeps the old name %s, and its spelling', (name, offset) => {
  expect(canonicalZone(name.toLowerCase())).toBe(name);
  expect(slots('0 8 15 * *', name, '2027-01-10T00:00Z')).toEqual([Date.parse(`2027-01-15T08:00${offset}`)]);
});

it('knows every zone that Node knows', () => {
  const zones = Intl.supportedValuesOf('timeZone');
  expect(zones.map(canonicalZone)).toEqual(zones);
});
