import { expect, onTestFinished, test, vi } from 'vitest';
import type { ClaimedRun, Heartbeat } from '../../../schemas/attempts.js';
import { Api, type ApiRequest } from '../../../sdk/node/api.js';
import { DeliveryError } from '../../../sdk/node/delivery-error.js';
import { Reporter } from '../../../sdk/node/pull/reporter.js';
import { createLogger } from '../../../shared/base/logging/logger.js';

const patience = { timeout: 20_000 };
const success = '{"outcome":"succeeded"}';

/** A reporter that holds these runs, behind a proxy that hangs up on each request with a report that it dislikes. */
function reporting(runIds: string[], isDisliked: (report: Heartbeat) => boolean) {
  const delivered = { attempts: [] as string[], results: [] as string[] };
  let isOver = false;
  const api = new Api('http://127.0.0.1', 'token');
  api.request = async <Answer>(_method: string, _path: string, { body }: ApiRequest) => {
    const { attempts = [], results = [] } = body as Record<string, Heartbeat[]>;
    if (!isOver && [...attempts, ...results].some(isDisliked))
      throw new DeliveryError('unavailable', 'The proxy hung up');
    delivered.attempts.push(...attempts.map(({ runId }) => runId));
    delivered.results.push(...results.map(({ runId }) => runId));
    return { stop: [], results: results.map(() => ({ accepted: true })) } as Answer;
  };
  const reporter = new Reporter(api, createLogger('silent'), 'worker', () => {});
  const runs = runIds.map((runId) => ({ runId, attempt: 1, job: 'a', leaseMs: 60 }) as ClaimedRun);
  reporter.hold(runs, performance.now(), () => {});
  onTestFinished(() => {
    isOver = true;
    return reporter.close(patience.timeout);
  });
  return { reporter, delivered };
}

test('renews a lease though its log lines cannot get through', async () => {
  const { reporter, delivered } = reporting(['1'], ({ logs }) => logs !== undefined);
  reporter.add('1/1', { lines: [{ level: 'info', line: 'Working' }], progress: undefined });
  await vi.waitFor(() => expect(delivered.attempts).toContain('1'), patience);
  reporter.end('1/1', success);
});

test('sends the other results though one cannot get through', async () => {
  const { reporter, delivered } = reporting(['1', '2'], ({ runId }) => runId === '1');
  for (const id of ['1/1', '2/1']) reporter.end(id, success);
  await vi.waitFor(() => expect(delivered.results).toEqual(['2']), patience);
});

test('logs a cancelled run as cancelled', async () => {
  const api = new Api('http://127.0.0.1', 'token');
  const answer = { stop: [{ runId: '1', attempt: 1, reason: 'cancelled' }], results: [{ accepted: false }] };
  api.request = async <Answer>() => answer as Answer;
  const log = createLogger('silent');
  const info = vi.spyOn(log, 'info');
  const abort = vi.fn();
  const reporter = new Reporter(api, log, 'worker', abort);
  reporter.hold([{ runId: '1', attempt: 1, job: 'a', leaseMs: 60 } as ClaimedRun], performance.now(), () => {});
  await vi.waitFor(() => expect(abort).toHaveBeenCalledWith('1/1', 'The run was cancelled'), patience);
  reporter.end('1/1', '{"outcome":"aborted","error":"The run was cancelled"}');
  await reporter.close(patience.timeout);
  expect(info.mock.calls).toEqual([[{ job: 'a', runId: 1, attempt: 1 }, 'A run was cancelled']]);
});

test('lets a handler start only while its lease holds, and nobody has stopped it', async () => {
  const api = new Api('http://127.0.0.1', 'token');
  api.request = async <Answer>() =>
    ({ stop: [{ runId: '1', attempt: 1, reason: 'cancelled' }], results: [] }) as Answer;
  const abort = vi.fn();
  const reporter = new Reporter(api, createLogger('silent'), 'worker', abort);
  const hold = (runIds: string[], age: number) => {
    const runs = runIds.map((runId) => ({ runId, attempt: 1, job: 'a', leaseMs: 600_000 }) as ClaimedRun);
    return reporter.hold(runs, performance.now() - age, () => {});
  };
  const [fresh, frozen] = [hold(['1', '2'], 0), hold(['3'], 600_000)];
  expect([fresh.allows(0), fresh.allows(1), frozen.allows(0)]).toEqual([true, true, false]);
  await vi.waitFor(() => expect(abort).toHaveBeenCalledWith('1/1', 'The run was cancelled'), patience);
  expect([fresh.allows(0), fresh.allows(1)]).toEqual([false, true]);
  for (const id of ['1/1', '2/1', '3/1']) reporter.end(id, success);
  await reporter.close(patience.timeout);
});

test('gathers the results that may wait, until one may not or many have come', async () => {
  const { reporter, delivered } = reporting(['now'], () => false);
  const runIds = Array.from({ length: 502 }, (_, index) => String(index));
  const runs = runIds.map((runId) => ({ runId, attempt: 1, job: 'a', leaseMs: 60, gatherMs: 3_600_000 }) as ClaimedRun);
  await vi.waitFor(() => expect(delivered.attempts).toContain('now'), patience);
  reporter.hold(runs, performance.now(), () => {});
  for (const runId of runIds.splice(0, 2)) reporter.end(`${runId}/1`, success);
  await vi.waitFor(() => expect(delivered.attempts).toContain('0'), patience);
  expect(delivered.results).toEqual([]);
  reporter.end('now/1', success);
  await vi.waitFor(() => expect(delivered.results).toEqual(['0', '1', 'now']), patience);
  for (const runId of runIds) reporter.end(`${runId}/1`, success);
  await vi.waitFor(() => expect(delivered.results).toHaveLength(503), patience);
});
