import { z } from 'zod';
import { digestParamsSchema } from '../shared/features/digest/params.js';
import { k8sJobParamsSchema } from '../shared/features/kubernetes/params.js';
import { snapshotParamsSchema } from '../shared/features/kubernetes/snapshot/params.js';
import { choice, fields, topicName } from './fields.js';
import { destinationShape, httpUrl, scalarText, template } from './params.js';
import { poolName, routing } from './pool.js';
import { duration } from './time.js';

const handOverFields = {
  awaitResult: z.boolean().optional().describe('Keep the run open until a `result` command or its timeout.'),
  heartbeatTimeout: duration('1s').optional().describe('With `awaitResult`: the longest silence before giving up.'),
};

const requestShape = {
  method: choice(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE']).optional().meta({ default: 'POST' }),
  headers: z
    .record(
      z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not a valid header name'),
      scalarText.refine((value) => /^[\t\x20-\x7e\x80-\xff]*$/.test(value), 'must be one line of Latin-1 text'),
    )
    .optional(),
  body: z.unknown().optional().describe('Text is sent as it is, anything else as JSON. Left out, the run is sent.'),
  connectTimeout: duration('1ms').optional().meta({ default: '10s' }),
  readTimeout: duration('1ms')
    .optional()
    .describe("The longest silence once connected. Left out, the job's `timeout`."),
  confirmUrl: httpUrl.optional().describe('Asked what became of a run under `onUnknown: confirm`.'),
  ...handOverFields,
};

export const httpParamsSchema = fields({ url: httpUrl, ...requestShape });
export type HttpParams = z.infer<typeof httpParamsSchema>;

export const poolParamsSchema = fields({
  pool: poolName,
  path: z.string().trim().max(4000).optional().describe("Follows the member's address, and may have a query."),
  routing,
  hashKey: template.optional().describe("Liquid over the run. Left out, the run's key, or for a slot the job's."),
  ...requestShape,
}).refine(({ hashKey, routing: chosen }) => hashKey === undefined || chosen === 'consistent-hash', {
  path: ['hashKey'],
  error: 'goes only with routing: consistent-hash',
});
export type PoolParams = z.infer<typeof poolParamsSchema>;

export const xxlJobParamsSchema = fields({
  app: poolName.describe("The executors' app name, which is their pool."),
  handler: z.string().trim().min(1).max(255).describe('The name in `@XxlJob`.'),
  argument: scalarText.optional().describe('A run whose input is text gets that instead.'),
  routing,
});

export const publishParamsSchema = fields({ topic: topicName, ...handOverFields });
export type PublishParams = z.infer<typeof publishParamsSchema>;

export const shellParamsSchema = fields({
  command: z.string().min(1).describe('Given to the shell after `-c`.'),
  shell: z.string().min(1).optional().meta({ default: '/bin/sh' }),
  env: z.record(z.string().regex(/^[A-Za-z_]\w*$/, 'is not a valid variable name'), scalarText).optional(),
  stdin: z.string().optional().describe('Left out, the run as JSON.'),
  cwd: z.string().min(1).optional().describe("A leading `~` is the runner's home."),
});

export const notifyParamsSchema = fields({
  ...destinationShape,
  title: template.optional().describe("Liquid over the run. Left out, the job's name."),
  text: template.optional().describe('Liquid over the run, with Markdown for bold, links, headings, quotes and lists.'),
}).refine(({ title, text }) => title || text, 'needs a title or a text');
export type NotifyParams = z.infer<typeof notifyParamsSchema>;

/** The parameters of the built-in handlers, checked when a job is saved. */
export const builtInParams = new Map<string, z.ZodType>([
  ['http', httpParamsSchema],
  ['pool', poolParamsSchema],
  ['xxl-job', xxlJobParamsSchema],
  ['k8s-job', k8sJobParamsSchema],
  ['publish', publishParamsSchema],
  ['shell', shellParamsSchema],
  ['notify', notifyParamsSchema],
  ['digest', digestParamsSchema],
  ['k8s-snapshot', snapshotParamsSchema],
]);
