import fastify from 'fastify';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Api } from '../../../sdk/node/api.js';
import { handleFaults } from '../../../services/api/faults.js';
import { createLogger } from '../../../shared/base/logging/logger.js';
import { DatabaseError, StoreError } from '../../../shared/platform/store/store.js';
import { startTarget } from '../../support/target.js';

test.each([
  ['MySQL', 1, DatabaseError],
  ['Redis', 0, StoreError],
])('once %s has failed, another route that succeeds tells of its return %i times', async (name, times, Failure) => {
  const [server, log] = [fastify(), createLogger('silent')];
  const info = vi.spyOn(log, 'info');
  const needy = vi
    .fn()
    .mockRejectedValueOnce(new Failure(`${name}: unavailable`))
    .mockResolvedValue({});
  handleFaults(server, log);
  await server
    .get('/api/needy', needy)
    .get('/api/other', async () => ({}))
    .ready();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const ask = async (path: string) => {
    await server.inject(path);
    await vi.advanceTimersByTimeAsync(60_000);
  };
  await ask('/api/needy');
  await ask('/api/other');
  expect(info).toHaveBeenCalledTimes(times);
  await ask('/api/needy');
  expect(info.mock.calls).toEqual([[`${name} works again`]]);
});

test('an answer that breaks off is not taken for a wrong address', async () => {
  const { url } = await startTarget((_call, response) => response.write('{"jobs":[', () => response.socket?.end()));
  await expect(new Api(url, 'token').get('/export')).rejects.toThrow('was cut off, so try again');
});
