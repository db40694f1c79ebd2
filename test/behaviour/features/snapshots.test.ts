import { text } from 'node:stream/consumers';
import { parse as parseCsv } from 'csv-parse/sync';
import { expect, it } from 'vitest';
import { purgeHistory } from '../../../services/scheduler/maintenance.js';
import { csvLine } from '../../../shared/features/kubernetes/snapshot/csv.js';
import { downloadCsv, type Selection } from '../../../shared/features/kubernetes/snapshot/download.js';
import { podsTable, workloadsTable } from '../../../shared/features/kubernetes/snapshot/rows.js';
import {
  listSnapshots,
  replaceDayIfNewer,
  type Snapshot,
} from '../../../shared/features/kubernetes/snapshot/snapshots.js';
import { sql } from '../../../shared/platform/store/sql.js';
import { openTestRuntime } from '../../support/rig.js';
import { pod, workload } from '../../support/snapshot-rows.js';

const date = '2027-03-01';

async function open() {
  const runtime = await openTestRuntime();
  const { store } = runtime;
  const blank = { snapshotDate: date, job: 'a', runId: 1, takenAt: 1, clusters: ['main'], workloads: [], pods: [] };
  return {
    runtime,
    store,
    save: (snapshot: Partial<Snapshot>, signal = new AbortController().signal) =>
      replaceDayIfNewer(store, { ...blank, ...snapshot }, signal),
    podNames: async () => (await podsTable.select(store, sql`ORDER BY pod_name`)).map(({ podName }) => podName),
  };
}

it("replaces one job's day, and no other", async () => {
  const { store, save, podNames } = await open();
  await save({ workloads: [workload('old')], pods: [pod('old'), pod('gone', { cluster: 'gone' })] });
  await save({ job: 'A', pods: [pod('other-job')] });
  await save({ snapshotDate: '2027-03-02', pods: [pod('other-day')] });
  await save({ runId: 2, takenAt: 2, pods: [pod('new')] });
  expect(await podNames()).toEqual(['new', 'other-day', 'other-job']);
  expect(await workloadsTable.select(store, sql``)).toEqual([]);
  expect((await listSnapshots(store, { job: 'a', date, limit: 10 })).items).toEqual([
    { date, job: 'a', run: '2', takenAt: '1970-01-01T00:00:00.002Z', clusters: ['main'], workloads: 0, pods: 1 },
  ]);
});

it('keeps the day from an aborted run, and from one that read earlier', async () => {
  const { save, podNames } = await open();
  await save({ takenAt: 5, pods: [pod('kept')] });
  await expect(save({ takenAt: 6, pods: [pod('aborted')] }, AbortSignal.abort())).rejects.toThrow('aborted');
  expect(await save({ takenAt: 4, pods: [pod('stale')] })).toBe(false);
  expect(await podNames()).toEqual(['kept']);
});

it('never mixes the rows of runs that store side by side', async () => {
  const { save, podNames } = await open();
  for (const round of [10, 20, 30]) {
    await Promise.all([2, 4, 1, 3].map((run) => save({ takenAt: round + run, pods: [pod(`p${round + run}`)] })));
    expect(await podNames()).toEqual([`p${round + 4}`]);
  }
});

it('downloads every row once, across pages, jobs and clusters', async () => {
  const { store, save } = await open();
  const workloads = ['one', 'two'].flatMap((cluster) =>
    Array.from({ length: 1500 }, (_, index) =>
      // Pairs share a name, and the first row has none, so that pages end between the two of a pair.
      workload(`w${(index + 1) >> 1}`, {
        cluster,
        namespace: index < 1201 ? 'm' : 'n',
        workloadType: index % 2 ? 'Deployment' : 'StatefulSet',
      }),
    ),
  );
  await save({ clusters: ['one', 'two'], workloads });
  await save({ job: 'b', workloads: [workload('w', { image: '镜像,"2"' })] });
  const download = async (filter: Partial<Selection>) => {
    let csv = '';
    for await (const part of await downloadCsv(store, workloadsTable, { date, ...filter })) csv += part;
    return csv;
  };
  const rows = parseCsv(await download({}), { bom: true, from: 2 });
  expect([rows.length, new Set(rows.map(String)).size]).toEqual([3001, 3001]);
  expect(parseCsv(await download({ cluster: 'two' }), { bom: true, from: 2 })).toHaveLength(1500);
  expect(await download({ job: 'b' })).toBe(
    '\uFEFFsnapshot_date,job,cluster,namespace,workload_name,workload_type,product,environment,desired_replicas,' +
      'available_replicas,image,cpu_request_millicores,cpu_limit_millicores,memory_request_mib,memory_limit_mib\r\n' +
      '2027-03-01,b,main,shop,w,Deployment,shop,prod,2,2,"镜像,""2""",250,,512,\r\n',
  );
  await expect(download({ job: 'b', cluster: 'two' })).rejects.toMatchObject({ code: 'not-found' });
});

it('breaks off a download whose day is replaced', async () => {
  const { store, save } = await open();
  await save({ pods: [pod('old')] });
  const lines = await downloadCsv(store, podsTable, { date });
  await save({ pods: [pod('new')] });
  await expect(text(lines)).rejects.toThrow('was replaced during the download');
});

it('lets no cell be a formula', () => {
  expect(csvLine(['=1', '+1', '-1', '@a', ' =1', '＝1', 'a;=1', '\t=1', 'a-b@c', 7, null])).toBe(
    `'=1,'+1,'-1,'@a,' =1,'＝1,"a;'=1","'\t'=1",a-b@c,7,\r\n`,
  );
});

it('purges the days that are older than the retention', async () => {
  const { runtime, store, save, podNames } = await open();
  const cutoff = (await store.now()) - runtime.settings.reportRetention;
  await save({ takenAt: cutoff - 1, workloads: [workload('old')], pods: [pod('old')] });
  await save({ snapshotDate: '2027-03-02', takenAt: cutoff + 86_400_000, pods: [pod('young')] });
  expect([await purgeHistory(runtime), await purgeHistory(runtime)]).toEqual([true, false]);
  expect([await podNames(), await workloadsTable.select(store, sql``)]).toEqual([['young'], []]);
});
