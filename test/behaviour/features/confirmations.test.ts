import { expect, it } from 'vitest';
import { startRunner } from '../../../services/runner/runner.js';
import { sql } from '../../../shared/platform/store/sql.js';
import { Rig, unknown } from '../../support/rig.js';
import { startTarget } from '../../support/target.js';

async function unconfirmed() {
  const rig = await Rig.open();
  const target = await startTarget(({ url }, response) =>
    url.startsWith('/right') ? response.end('{"outcome":"succeeded","output":"done"}') : response.writeHead(404).end(),
  );
  const askAt = (path: string) =>
    rig.add('a', {
      handler: 'http',
      onUnknown: 'confirm',
      params: { url: target.url, confirmUrl: `${target.url}/${path}` },
    });
  await askAt('wrong');
  const { id } = await rig.send('run', 'a');
  await rig.finish(await rig.claim(1, ['default/http']), unknown);
  rig.keep(await startRunner(rig.runtime, { handlers: {}, allowShell: false }));
  await rig.pass('1s');
  await expect.poll(async () => (await rig.run(id)).reason).toContain('confirmUrl answered HTTP 404');
  return { rig, id, askAt, tasks: () => rig.runtime.store.rows(sql`SELECT id FROM belfry_errands`) };
}

it('asks about an unconfirmed run at the address that its job has now, and settles it without another attempt', async () => {
  const { rig, id, askAt, tasks } = await unconfirmed();
  await askAt('right');
  await rig.pass('5s');
  await expect.poll(() => rig.run(id)).toMatchObject({ state: 'succeeded', attempt: 1, output: 'done' });
  expect(await tasks()).toEqual([]);
});

it('stops asking once a person has settled the run', async () => {
  const { rig, id, tasks } = await unconfirmed();
  await rig.send('result', undefined, { runId: id, outcome: 'failed', permanent: true });
  expect(await tasks()).toHaveLength(1);
  await rig.pass('5s');
  await expect.poll(tasks).toEqual([]);
});
