import { z } from 'zod';
import { choice, fields, jobKey } from '../../../schemas/fields.js';
import { limits } from '../../../schemas/limits.js';
import { auditEntrySchema, findingSchema, workerSchema } from '../../../schemas/messages.js';
import { activityRanges, activitySchema, attentionSchema, upcomingSchema } from '../../../schemas/overview.js';
import { findAuditIds, listAudit } from '../../../shared/core/commands/audit.js';
import { liveWorkers } from '../../../shared/core/handlers/worker-registry.js';
import { readUpcoming } from '../../../shared/core/runs/upcoming.js';
import { readActivity } from '../../../shared/features/stats/activity.js';
import { diagnose } from '../diagnosis.js';
import { countedPageSchema, pageSchema, paging, type Route, route, total, withTotal } from '../route.js';
import { readAttention } from '../views/attention.js';

/** The audit entries that hold what only an admin may list. */
const adminTypes = ['create-token', 'revoke-token', 'sign-in'];

export const operationRoutes: Route[] = [
  route({
    operationId: 'listWorkers',
    method: 'GET',
    url: '/workers',
    summary: 'List the live workers.',
    response: pageSchema(workerSchema),
    handle: async ({ runtime, access }) => ({ items: await liveWorkers(runtime.store, access), nextCursor: null }),
  }),
  route({
    operationId: 'listAuditEvents',
    method: 'GET',
    url: '/audit',
    summary: 'List who changed what, newest first.',
    query: fields({ job: jobKey.optional(), ...paging, total }),
    response: countedPageSchema(auditEntrySchema),
    handle: async ({ runtime: { store }, access: { prefixes, name, role }, query }) => {
      const hiddenTypes = role === 'admin' ? undefined : adminTypes;
      const filter = { job: query.job, prefixes, reader: name, hiddenTypes };
      const count = async (): Promise<number> => (await findAuditIds(store, filter, { limit: limits.pageSize })).length;
      return withTotal(await listAudit(store, filter, query), query, count, limits.pageSize);
    },
  }),
  route({
    operationId: 'getDiagnosis',
    method: 'GET',
    url: '/diagnosis',
    summary: 'What needs attention.',
    response: z.object({ findings: z.array(findingSchema) }),
    handle: async ({ runtime, access }) => ({ findings: await diagnose(runtime, access) }),
  }),
  route({
    operationId: 'getAttention',
    method: 'GET',
    url: '/overview/attention',
    summary: 'What needs attention, as counts. Quick however many jobs there are.',
    response: attentionSchema,
    handle: ({ runtime, access }) => readAttention(runtime, access),
  }),
  route({
    operationId: 'getActivity',
    method: 'GET',
    url: '/overview/activity',
    summary: 'How many runs ended, and how late they started, over time.',
    query: fields({ range: choice(activityRanges).default('24h') }),
    response: activitySchema,
    handle: ({ runtime, access, query }) => readActivity(runtime.store, access, query.range),
  }),
  route({
    operationId: 'listUpcoming',
    method: 'GET',
    url: '/overview/upcoming',
    summary: 'The jobs that are due soonest, with their times in the next 24 hours.',
    response: upcomingSchema,
    handle: ({ runtime, access }) => readUpcoming(runtime.store, access),
  }),
];
