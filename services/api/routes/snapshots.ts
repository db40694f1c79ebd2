import { Readable } from 'node:stream';
import { z } from 'zod';
import { fields, jobKey } from '../../../schemas/fields.js';
import { date } from '../../../schemas/time.js';
import { downloadCsv } from '../../../shared/features/kubernetes/snapshot/download.js';
import { clusterName, snapshotSummarySchema } from '../../../shared/features/kubernetes/snapshot/params.js';
import {
  type DailyTable,
  type Day,
  podsTable,
  workloadsTable,
} from '../../../shared/features/kubernetes/snapshot/rows.js';
import { listSnapshots } from '../../../shared/features/kubernetes/snapshot/snapshots.js';
import type { StorableRow } from '../../../shared/platform/store/table.js';
import { pageSchema, paging, type Route, route } from '../route.js';

function csvRoute<Row extends StorableRow<Row> & Day>(
  operationId: string,
  noun: string,
  table: DailyTable<Row>,
): Route {
  return route({
    operationId,
    method: 'GET',
    url: `/snapshots/{date}/${noun}.csv`,
    summary: `Download a day's ${noun} as CSV.`,
    path: z.object({ date }),
    query: fields({ job: jobKey.optional(), cluster: clusterName.optional() }),
    document: 'text/csv',
    response: z.string(),
    handle: async ({ runtime, access: { prefixes }, path, query }) =>
      Readable.from(await downloadCsv(runtime.store, table, { ...path, ...query, prefixes }), { objectMode: false }),
  });
}

export const snapshotRoutes: Route[] = [
  route({
    operationId: 'listSnapshots',
    method: 'GET',
    url: '/snapshots',
    summary: 'List the days that have a workload snapshot, the last one stored first.',
    query: fields({ job: jobKey.optional(), date: date.optional(), ...paging }),
    response: pageSchema(snapshotSummarySchema),
    handle: ({ runtime, access: { prefixes }, query }) => listSnapshots(runtime.store, { ...query, prefixes }),
  }),
  csvRoute('exportSnapshotWorkloads', 'workloads', workloadsTable),
  csvRoute('exportSnapshotPods', 'pods', podsTable),
];
