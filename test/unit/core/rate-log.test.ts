import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { RateWindow } from '../../../schemas/flow.js';
import type { RateLog } from '../../../shared/core/runs/limits/rate-log.js';
import { moveStart, rateIdleAt, rateOpensAt, roomInRate, spend } from '../../../shared/core/runs/limits/rate-log.js';

const epoch = Date.parse('2027-03-01T00:00:00Z');
const window = fc.record({ limit: fc.integer({ min: 1, max: 12 }), length: fc.constantFrom(1000, 3000, 60_000) });
const step = fc.record({
  wait: fc.oneof(fc.nat(30), fc.nat(1500), fc.nat(70_000)),
  wanted: fc.integer({ min: 1, max: 8 }),
  /** By how much the latest start then turns out to have been late. */
  late: fc.oneof(fc.constant(0), fc.nat(250)),
});

/** Has `check` look at the log before each step, with the times of all the starts so far. */
function forRandomUse(check: (log: RateLog, windows: RateWindow[], starts: number[], now: number) => void): void {
  const property = fc.property(
    fc.array(window, { minLength: 1, maxLength: 3 }),
    fc.array(step, { minLength: 10, maxLength: 60 }),
    (windows, steps) => {
      let [log, now] = [{} as RateLog, epoch];
      const starts: number[] = [];
      for (const { wait, wanted, late } of steps) {
        now += wait;
        check(structuredClone(log), windows, starts, now);
        const count = Math.min(wanted, roomInRate(log, windows, now));
        if (count === 0) continue;
        spend(log, now, count);
        moveStart(log, now, now + late);
        starts.push(...Array(count - 1).fill(now), now + late);
        log = JSON.parse(JSON.stringify(log));
      }
    },
  );
  fc.assert(property, { seed: 20270301, numRuns: 150 });
}

it('gives no more room than the starts of the last window leave, and wastes at most 2% of its length', () => {
  forRandomUse((log, windows, starts, now) => {
    const roomWithin = (stretch: number) =>
      Math.min(
        ...windows.map(({ limit, length }) => limit - starts.filter((at) => at >= now - stretch * length).length),
      );
    const room = roomInRate(log, windows, now);
    expect(room).toBeLessThanOrEqual(roomWithin(1));
    expect(room).toBeGreaterThanOrEqual(roomWithin(1.02));
  });
});

it('knows the first moment at which it has room, and from when it can be forgotten', () => {
  forRandomUse((log, windows, _starts, now) => {
    const roomAt = (time: number) => roomInRate(structuredClone(log), windows, time);
    const opensAt = rateOpensAt(structuredClone(log), windows, now);
    expect([opensAt === now || roomAt(opensAt - 1) === 0, roomAt(opensAt) > 0]).toEqual([true, true]);
    expect(roomAt(Math.max(rateIdleAt(log), now))).toBe(roomInRate({}, windows, now));
  });
});

it('stays short at any rate, also in a window that its job no longer has', () => {
  const log: RateLog = {};
  for (let now = epoch; now < epoch + 30_000; now += 5) {
    roomInRate(log, [{ limit: 1e9, length: now < epoch + 1000 ? 1000 : 2000 }], now);
    spend(log, now, 1000);
  }
  expect(Object.values(log.windows ?? {}).flat().length).toBeLessThan(210);
});
