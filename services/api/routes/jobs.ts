import { z } from 'zod';
import { within } from '../../../schemas/errors.js';
import { callerKey, choice, fields, jobKey, parse } from '../../../schemas/fields.js';
import {
  type Job,
  jobDefinitionSchema,
  jobPutSchema,
  jobSchema,
  jobStates,
  readOnlyJobFields,
} from '../../../schemas/job.js';
import { explanationSchema } from '../../../schemas/run.js';
import { time } from '../../../schemas/time.js';
import { JobPresenter } from '../../../shared/jobs/job-presenter.js';
import { readJob, readJobs } from '../../../shared/jobs/read-jobs.js';
import { commandRoute } from '../command-route.js';
import { limit, pageSchema, type Route, route } from '../route.js';
import { explain } from '../why/explain.js';

const path = z.object({ key: jobKey });
const timerPath = z.object({ key: jobKey, timerKey: callerKey });
const target = ({ key }: { key: string }): { job: string } => ({ job: key });
const timerTarget = ({ key, timerKey }: z.infer<typeof timerPath>): { job: string; data: { key: string } } => ({
  job: key,
  data: { key: timerKey },
});

export const keyPrefix = z.string().max(128).optional().describe('Only the jobs whose keys start with this.');

const verbs = {
  stop: 'Stop a job. Running attempts finish.',
  start: 'Start a stopped or suspended job.',
  run: 'Run a job now.',
  postpone: 'Run the next slot later.',
  backfill: 'Run the slots of a past range that have not run.',
} as const;

export const jobRoutes: Route[] = [
  route({
    method: 'GET',
    url: '/jobs',
    summary: 'List jobs, by key.',
    query: fields({ prefix: keyPrefix, state: choice(jobStates).optional(), limit, cursor: jobKey.optional() }),
    response: pageSchema(jobSchema),
    handle: async ({ runtime: { store }, query }) => {
      const page = await readJobs(store, query, query.limit, query.cursor);
      const presenter = new JobPresenter(store, await store.now());
      const items: Job[] = [];
      for (const row of page.items) items.push(await presenter.present(row));
      return { ...page, items };
    },
  }),
  commandRoute({
    method: 'POST',
    url: '/jobs',
    summary: 'Create a job. 409 if its key is taken.',
    type: 'add',
    addMode: 'create',
    body: jobDefinitionSchema,
    status: 201,
    target: (_path, { key }) => ({ job: within('key', () => parse(jobKey, key)) }),
  }),
  route({
    method: 'GET',
    url: '/jobs/{key}',
    summary: 'Read a job.',
    path,
    response: jobSchema,
    handle: async ({ runtime: { store }, path: { key } }) =>
      new JobPresenter(store, await store.now()).present(await readJob(store, key)),
  }),
  commandRoute({
    method: 'PUT',
    url: '/jobs/{key}',
    summary: 'Create a job, or make its definition match. A stopped job stays stopped.',
    type: 'add',
    addMode: 'replace',
    body: jobPutSchema,
    ignored: readOnlyJobFields,
    path,
    target,
  }),
  commandRoute({
    method: 'DELETE',
    url: '/jobs/{key}',
    summary: 'Delete a job and cancel its waiting runs. Its history stays.',
    type: 'delete',
    path,
    target,
  }),
  ...(Object.keys(verbs) as (keyof typeof verbs)[]).map((type) =>
    commandRoute({ method: 'POST', url: `/jobs/{key}/${type}`, summary: verbs[type], type, path, target }),
  ),
  commandRoute({ method: 'PUT', url: '/jobs/{key}/cron', summary: "Change a job's cron.", type: 'cron', path, target }),
  commandRoute({
    method: 'PUT',
    url: '/jobs/{key}/timers/{timerKey}',
    summary: 'Set or move a timer.',
    type: 'timer',
    path: timerPath,
    target: timerTarget,
  }),
  commandRoute({
    method: 'DELETE',
    url: '/jobs/{key}/timers/{timerKey}',
    summary: 'Cancel a timer, even before it is set.',
    type: 'cancel-timer',
    path: timerPath,
    target: timerTarget,
  }),
  route({
    method: 'GET',
    url: '/jobs/{key}/why',
    summary: 'Why a job did or did not run: at a time, for a key, or of late.',
    path,
    query: fields({ at: time.optional(), key: callerKey.optional() }),
    response: explanationSchema,
    handle: ({ runtime, path: { key }, query }) => explain(runtime, key, query),
  }),
];
