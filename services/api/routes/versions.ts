import { z } from 'zod';
import { fields, jobKey } from '../../../schemas/fields.js';
import { jobVersionSchema, versionDiffSchema } from '../../../schemas/version.js';
import type { JobRow } from '../../../shared/core/jobs/job-row.js';
import { readJob } from '../../../shared/core/jobs/read-jobs.js';
import { diffVersions, listVersions } from '../../../shared/core/jobs/versions.js';
import { commandRoute } from '../command-route.js';
import { type Call, pageSchema, paging, type Route, route, rowId } from '../route.js';

const path = z.object({ key: jobKey });

/** Also one that was deleted, which a rollback brings back. */
function jobOf({ runtime, path: { key } }: Call<{ key: string }>): Promise<JobRow> {
  return readJob(runtime.store, key, { deleted: true });
}

export const versionRoutes: Route[] = [
  route({
    operationId: 'listJobVersions',
    method: 'GET',
    url: '/jobs/{key}/versions',
    summary: "List a job's definitions, newest first, with who saved each and what it changed.",
    path,
    query: fields(paging),
    response: pageSchema(jobVersionSchema),
    handle: async (call) => listVersions(call.runtime.store, await jobOf(call), call.query),
  }),
  route({
    operationId: 'diffJobVersions',
    method: 'GET',
    url: '/jobs/{key}/diff',
    summary: 'The fields in which two versions of a job differ.',
    path,
    query: fields({
      from: rowId.optional().describe('Default: the version before `to`.'),
      to: rowId.optional().describe('Default: the current version.'),
    }),
    response: versionDiffSchema,
    handle: async (call) => diffVersions(call.runtime.store, await jobOf(call), call.query),
  }),
  commandRoute({
    operationId: 'rollbackJob',
    method: 'POST',
    url: '/jobs/{key}/rollback',
    summary: 'Save an earlier version of a job again, as a new version. This also brings a deleted job back, stopped.',
    type: 'rollback',
    path,
    target: ({ key }) => ({ job: key }),
  }),
];
