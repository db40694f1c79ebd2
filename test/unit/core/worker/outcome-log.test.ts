import { pino } from 'pino';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { OutcomeLog } from '../../../../shared/core/worker/outcome-log.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function open(level = 'info') {
  const lines: Record<string, unknown>[] = [];
  const log = new OutcomeLog(pino({ level }, { write: (line) => lines.push(JSON.parse(line)) }));
  const fail = (job: string, runId: number, error: string, accepted = true) =>
    log.note({ job, runId, attempt: 1, outcome: { kind: 'failed', error } }, accepted);
  return { lines, log, fail };
}

it('logs a cause once, counts its repeats, and still shows another cause or job at once', () => {
  const { lines, fail } = open();
  for (let id = 1; id <= 1000; id++) fail('a', id, `HTTP 503: no /orders/${1000 + id} at 2027-01-01T00:00:${id % 60}Z`);
  fail('a', 1001, 'HTTP 500: no /orders/9999 at 2027-01-01T00:00:00Z');
  fail('b', 1002, 'HTTP 500: no /orders/9999 at 2027-01-01T00:00:00Z');
  expect(lines).toMatchObject([1, 1001, 1002].map((runId) => ({ runId, msg: 'An attempt failed' })));
  vi.advanceTimersByTime(60_000);
  fail('a', 1003, 'HTTP 500: no /orders/9999 at 2027-01-01T00:00:00Z');
  expect(lines.slice(3)).toMatchObject([
    { msg: 'More attempts failed', job: 'a', count: 999, latest: { runId: 1000, cause: expect.stringMatching('503') } },
    { msg: 'An attempt failed', runId: 1003 },
  ]);
});

it('accounts for every failure in a bounded number of lines, when jobs are many and no two causes are alike', () => {
  const { lines, log, fail } = open();
  const inLetters = (id: number) => String(id).replace(/\d/g, (digit) => 'abcdefghij'.charAt(Number(digit)));
  for (let id = 0; id < 20_000; id++) fail(`job-${id % 1000}`, id, `no user ${inLetters(id)}`);
  log.flush();
  expect(lines).toHaveLength(100 * 6 + 1);
  expect(lines.at(-1)).toMatchObject({ msg: 'More attempts failed, of other jobs', count: 18_000 });
  expect(lines.reduce((sum, { count = 1 }) => sum + Number(count), 0)).toBe(20_000);
  expect(vi.getTimerCount()).toBe(0);
});

it('counts refused outcomes apart, and has each attempt at the level debug', () => {
  const { lines, log, fail } = open('debug');
  for (const id of [1, 2, 3]) fail('a', id, 'late', false);
  log.flush();
  expect(lines.map(({ runId, count }) => runId ?? `${count} more`)).toEqual([1, 2, 3, '2 more']);
  expect(lines.at(-1)).toMatchObject({ msg: 'More outcomes were refused' });
});
