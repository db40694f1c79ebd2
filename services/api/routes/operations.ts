import { z } from 'zod';
import { fields, jobKey } from '../../../schemas/fields.js';
import { auditEntrySchema, findingSchema, workerSchema } from '../../../schemas/messages.js';
import { listAudit } from '../../../shared/audit/audit.js';
import { liveWorkers } from '../../../shared/roster/roster.js';
import { diagnose } from '../diagnosis.js';
import { pageSchema, paging, type Route, route } from '../route.js';

export const operationRoutes: Route[] = [
  route({
    method: 'GET',
    url: '/workers',
    summary: 'List the live workers.',
    response: pageSchema(workerSchema),
    handle: async ({ runtime }) => ({ items: await liveWorkers(runtime.store), nextCursor: null }),
  }),
  route({
    method: 'GET',
    url: '/audit',
    summary: 'List who changed what, newest first.',
    query: fields({ job: jobKey.optional(), ...paging }),
    response: pageSchema(auditEntrySchema),
    handle: ({ runtime, query }) => listAudit(runtime.store, query, query),
  }),
  route({
    method: 'GET',
    url: '/diagnosis',
    summary: 'What needs a person.',
    response: z.object({ findings: z.array(findingSchema) }),
    handle: async ({ runtime }) => ({ findings: await diagnose(runtime) }),
  }),
];
