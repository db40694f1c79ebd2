import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { Refusal } from '../../../../schemas/errors.js';
import { resolveDialect } from '../../../../shared/base/schedule/cron/dialect.js';
import { dialects } from '../../../../shared/base/schedule/cron/fields.js';
import { describeCron } from '../../../../shared/base/schedule/describe.js';
import { createSchedule, lastSlotUpTo, upcoming } from '../../../../shared/base/schedule/schedule.js';
import { canonicalZone } from '../../../../shared/base/schedule/zone.js';

const seed = 20_261_228;
const MINUTE = 60_000;
const DAY = 1440 * MINUTE;

/** Undefined for a refusal, which must name a field and give a reason. */
function unlessRefused<Value>(fields: string[], attempt: () => Value): Value | undefined {
  try {
    return attempt();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    expect(fields).toContain(error.issues[0]?.field);
    expect(error.issues[0]?.message).toMatch(/\w+ \w+/);
    return undefined;
  }
}

it('any text gives a value or a refusal', () => {
  const piece = fc.constantFrom(...'* ? / - , # L W 0 1 2 7 31 60 2030 MON SUN JAN @daily'.split(' '), '9'.repeat(30));
  const field = fc.oneof(
    { weight: 6, arbitrary: fc.constantFrom('*', '*', '1', '?') },
    { weight: 2, arbitrary: fc.string({ unit: piece, minLength: 1, maxLength: 4 }) },
  );
  const nearlyCron = fc.array(field, { minLength: 5, maxLength: 7 }).map((fields) => fields.join(' '));
  const text = fc.oneof(nearlyCron, nearlyCron, nearlyCron, fc.string({ unit: 'binary', maxLength: 300 }));
  const after = Date.UTC(2027, 0);
  const firing = new Set<string>();
  const property = fc.property(text, fc.constantFrom(undefined, undefined, ...dialects), (expression, given) => {
    expect(unlessRefused(['timezone'], () => canonicalZone(expression))).toBeUndefined();
    const dialect = unlessRefused(['cron', 'dialect'], () => resolveDialect(expression, given));
    if (!dialect) return;
    // What was accepted is not refused later.
    expect(dialect).toBe(given ?? dialect);
    expect(describeCron(expression, dialect)).toMatch(/\S/);
    const schedule = createSchedule({ rule: { kind: 'cron', expression, dialect, timezone: 'UTC' } });
    const slot = schedule.next(after);
    if (slot === null) return;
    firing.add(dialect);
    expect(slot).toBeGreaterThan(after);
    expect([slot % 1000, schedule.next(slot - 1)]).toEqual([0, slot]);
  });
  fc.assert(property, { seed, numRuns: 3000 });
  expect(firing).toEqual(new Set(dialects));
});

/** Two days either side of a clock change, a minute at a time, as `Intl` shows them. */
function clockAround(timezone: string, change: string): { timezone: string; ticks: { at: number; shown: number }[] } {
  const format = new Intl.DateTimeFormat('sv-SE', { timeZone: timezone, dateStyle: 'short', timeStyle: 'short' });
  const ticks = Array.from({ length: 4 * 1440 }, (_, minutes) => {
    const at = Date.parse(change) - 2 * DAY + minutes * MINUTE;
    return { at, shown: Date.parse(`${format.format(at).replace(' ', 'T')}Z`) };
  });
  return { timezone, ticks };
}

function cronField(max: number, favourites: number[]): fc.Arbitrary<{ text: string; has(value: number): boolean }> {
  const list = fc.array(fc.oneof(fc.constantFrom(...favourites), fc.nat(max)), { minLength: 1, maxLength: 4 });
  return fc.oneof(
    fc.integer({ min: 1, max }).map((step) => ({ text: `*/${step}`, has: (value: number) => value % step === 0 })),
    list.map((values) => ({ text: values.join(','), has: (value: number) => values.includes(value) })),
  );
}

it('next agrees with watching the clock', () => {
  const clocks = fc.constantFrom(
    clockAround('America/New_York', '2027-03-14T07:00Z'),
    clockAround('America/New_York', '2027-11-07T06:00Z'),
    clockAround('Australia/Lord_Howe', '2027-04-03T15:00Z'),
    clockAround('Australia/Lord_Howe', '2027-10-02T15:30Z'),
    clockAround('America/Santiago', '2022-04-03T03:00Z'),
    clockAround('America/Santiago', '2022-09-11T04:00Z'),
    clockAround('Pacific/Apia', '2011-12-30T10:00Z'),
  );
  const fields = fc.tuple(cronField(59, [0, 30, 59]), cronField(23, [0, 1, 2, 3, 23]), cronField(6, [0, 6]));
  const property = fc.property(
    clocks,
    fields,
    fc.nat(3 * DAY),
    ({ timezone, ticks }, [minute, hour, weekday], late) => {
      const matches = (shown: number): boolean => {
        const time = new Date(shown);
        return minute.has(time.getUTCMinutes()) && hour.has(time.getUTCHours()) && weekday.has(time.getUTCDay());
      };
      const realTime = minute.text.startsWith('*') || hour.text.startsWith('*');
      let reached = (ticks[0]?.shown ?? 0) - MINUTE;
      const fired = ticks.filter(({ shown }) => {
        if (realTime) return matches(shown);
        let passed = false;
        for (; reached < shown; reached += MINUTE) passed ||= matches(reached + MINUTE);
        return passed;
      });

      const after = (ticks[0]?.at ?? 0) + late;
      const expression = `${minute.text} ${hour.text} * * ${weekday.text}`;
      const rule = { kind: 'cron', expression, dialect: 'unix', timezone } as const;
      const slots = upcoming(createSchedule({ rule, endAt: ticks.at(-1)?.at }), after, ticks.length);
      expect(slots).toEqual(fired.map(({ at }) => at).filter((at) => at > after));
      // Both ends of a schedule are inclusive.
      const [, startAt, endAt] = slots;
      if (endAt) expect(upcoming(createSchedule({ rule, startAt, endAt }), after, 3)).toEqual([startAt, endAt]);
    },
  );
  fc.assert(property, { seed, numRuns: 500 });
});

it('lastSlotUpTo agrees with walking', () => {
  const start = Date.UTC(2027, 10, 5);
  const rules = fc.oneof(
    fc.tuple(cronField(59, [0]), cronField(23, [1])).map(([minute, hour]) => {
      const expression = `${minute.text} ${hour.text} * * *`;
      return { kind: 'cron', expression, dialect: 'unix', timezone: 'America/New_York' } as const;
    }),
    fc.integer({ min: MINUTE, max: DAY }).map((period) => ({ kind: 'every', period, anchor: start }) as const),
  );
  const property = fc.property(rules, fc.nat(4 * DAY), fc.nat(8 * DAY), (rule, behind, lasts) => {
    const first = Number(createSchedule({ rule }).next(start));
    expect(first).toBeGreaterThan(start);
    const schedule = createSchedule({ rule, endAt: first + lasts });
    const limit = first + behind;
    const slots = [first];
    for (let slot = schedule.next(first); slot !== null && slot <= limit; slot = schedule.next(slot)) slots.push(slot);
    if (rule.kind === 'every') {
      const length = Math.floor(Math.min(behind, lasts) / rule.period) + 1;
      expect(slots).toEqual(Array.from({ length }, (_, index) => start + (index + 1) * rule.period));
    }
    const walked = slots.at(-1) ?? first;
    const next = vi.spyOn(schedule, 'next');
    expect(lastSlotUpTo(schedule, first, limit)).toBe(walked);
    // It bisects.
    expect(next.mock.calls.length).toBeLessThanOrEqual(Math.log2(behind + 1) + 2);
    expect(lastSlotUpTo(schedule, first, walked)).toBe(walked);
    if (walked > first) expect(lastSlotUpTo(schedule, first, walked - 1)).toBe(slots.at(-2));
  });
  fc.assert(property, { seed, numRuns: 200 });
});
