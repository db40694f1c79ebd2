import { z } from 'zod';
import { jobKey, parse } from '../../../schemas/fields.js';
import { sampleSchema, trialSchema } from '../../../schemas/trial.js';
import { tryJob } from '../../../shared/core/jobs/try-job.js';
import { type Route, route } from '../route.js';

export const trialRoutes: Route[] = [
  route({
    operationId: 'tryJob',
    method: 'POST',
    url: '/jobs/{key}/try',
    summary: 'The request that a run with this input would make. Sends nothing, and fills no secret.',
    // It shows nothing that the job's definition does not.
    role: 'viewer',
    path: z.object({ key: jobKey }),
    body: sampleSchema,
    response: trialSchema,
    handle: ({ runtime, path, json }) => tryJob(runtime, path.key, parse(sampleSchema, json())),
  }),
];
