import { expect, test } from 'vitest';
import { startTarget } from '../support/target.js';
import { runTo, startServer, untilRun } from './server.js';

test('under confirm, a target that never answers is not called again, and its late result settles the run', async () => {
  const { server } = await startServer();
  const target = await startTarget(() => {});
  const silent = { handler: 'http', params: { url: target.url, readTimeout: '1s' }, retry: { delays: ['1ms', '1ms'] } };
  await server.call('PUT', '/jobs/charge', { ...silent, onUnknown: 'confirm' });
  await server.call('PUT', '/jobs/control', { ...silent, onUnknown: 'retry' });
  const callsOf = (job: string) => target.calls.filter(({ run }) => run.job === job).map(({ run }) => run);

  const id = await runTo(server, 'unconfirmed', 'charge');
  // A later run that uses up its retries shows that there has been time for one.
  await runTo(server, 'failed', 'control');
  await expect.poll(() => callsOf('control')).toHaveLength(3);
  expect(callsOf('charge')).toMatchObject([{ runId: id, attempt: 1 }]);

  await server.call('POST', `/runs/${id}/result`, { attempt: 1, outcome: 'succeeded', output: { receipt: 7 } });
  await untilRun(server, id, { state: 'succeeded', attempt: 1, output: { receipt: 7 } });
  expect(callsOf('charge')).toHaveLength(1);
});
