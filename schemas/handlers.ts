import { z } from 'zod';
import { digestParamsSchema } from './digest.js';
import { choice, fields, topicName } from './fields.js';
import { destinationShape, httpUrl, scalarText, template } from './params.js';
import { snapshotParamsSchema } from './snapshot.js';
import { duration } from './time.js';

const handOverFields = {
  awaitResult: z.boolean().optional().describe('Keep the run open until a `result` command or its timeout.'),
  heartbeatTimeout: duration('1s').optional().describe('With `awaitResult`: the longest silence before giving up.'),
};

export const httpParamsSchema = fields({
  url: httpUrl,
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
});
export type HttpParams = z.infer<typeof httpParamsSchema>;

export const publishParamsSchema = fields({ topic: topicName, ...handOverFields });
export type PublishParams = z.infer<typeof publishParamsSchema>;

export const shellParamsSchema = fields({
  command: z.string().min(1).describe('Given to `/bin/sh -c`.'),
  env: z.record(z.string().regex(/^[A-Za-z_]\w*$/, 'is not a valid variable name'), scalarText).optional(),
  stdin: z.string().optional().describe('Left out, the run as JSON.'),
  cwd: z.string().min(1).optional(),
});
export type ShellParams = z.infer<typeof shellParamsSchema>;

export const notifyParamsSchema = fields({
  ...destinationShape,
  title: template.optional().describe("Liquid over the run. Left out, the job's name."),
  text: template.optional().describe('Liquid over the run, with Markdown for bold, links, headings, quotes and lists.'),
}).refine(({ title, text }) => title || text, 'needs a title or a text');
export type NotifyParams = z.infer<typeof notifyParamsSchema>;

/** The parameters of the built-in handlers, checked when a job is saved. */
export const builtInParams = new Map<string, z.ZodType>([
  ['http', httpParamsSchema],
  ['publish', publishParamsSchema],
  ['shell', shellParamsSchema],
  ['notify', notifyParamsSchema],
  ['digest', digestParamsSchema],
  ['k8s-snapshot', snapshotParamsSchema],
]);
