import { describe, expect, it } from 'vitest';
import { Refusal } from '../../../../schemas/errors.js';
import { resolveDialect } from '../../../../shared/base/schedule/cron/dialect.js';
import { describeCron } from '../../../../shared/base/schedule/describe.js';
import { createSchedule, upcoming } from '../../../../shared/base/schedule/schedule.js';
import { loadVectors, type Valid } from '../../../support/cron-vectors.js';

function check({ dialect, expr, tz, after, next }: Valid): void {
  const schedule = createSchedule({ rule: { kind: 'cron', expression: expr, dialect, timezone: tz } });
  const slots = upcoming(schedule, Date.parse(after), 5).map((slot) => new Date(slot));
  expect.soft(slots, `${dialect} "${expr}" in ${tz} after ${after}`).toEqual(next.map((time) => new Date(time)));
}

const vectors = loadVectors('vectors');
const valid = vectors.filter((vector) => 'next' in vector);
const clockChanges = loadVectors('daylight-saving').filter((vector) => 'next' in vector);

describe("the engines' answers", () => {
  it('are all here', () => {
    expect([vectors.length, clockChanges.length]).toEqual([947, 42]);
  });

  it('give the same slots', () => valid.forEach(check));

  it('give the same slots across clock changes', () => clockChanges.forEach(check));

  it.each(['spring', 'quartz'] as const)('across clock changes hold in %s too', (dialect) => {
    for (const vector of clockChanges.filter(({ expr }) => expr.endsWith(' * * *'))) {
      check({ ...vector, dialect, expr: `0 ${vector.expr.slice(0, -1)}?` });
    }
  });

  it('refuse the same expressions', () => {
    for (const { expr, dialect } of vectors.filter((vector) => 'invalid' in vector)) {
      expect.soft(() => resolveDialect(expr, dialect), `${dialect} "${expr}"`).toThrow(Refusal);
    }
  });

  it.each(['en', 'zh'] as const)('can all be put into words in %s', (locale) => {
    for (const { expr, dialect } of valid) {
      const words = describeCron(expr, dialect, locale);
      expect.soft(words, `${dialect} "${expr}"`).not.toMatch(/undefined|null|NaN|%s|[*?@#]/);
    }
  });
});
