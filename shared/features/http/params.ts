import { z } from 'zod';
import { choice, fields } from '../../../schemas/fields.js';
import type { JobSettings } from '../../../schemas/job.js';
import { httpUrl, scalarText } from '../../../schemas/params.js';
import { duration } from '../../../schemas/time.js';
import { handOverFields } from '../../core/handlers/hand-over.js';

export const requestShape = {
  method: choice(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE']).optional().meta({ default: 'POST' }),
  headers: z
    .record(
      z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not a valid header name'),
      scalarText.refine((value) => /^[\t\x20-\x7e\x80-\xff]*$/.test(value), 'must be one line of Latin-1 text'),
    )
    .optional(),
  body: z.unknown().optional().describe('Text is sent as it is, anything else as JSON. Default: the run.'),
  connectTimeout: duration('1ms').optional().meta({ default: '10s' }),
  readTimeout: duration('1ms').optional().describe("The longest silence once connected. Default: the job's `timeout`."),
  confirmUrl: httpUrl
    .optional()
    .describe('Belfry asks this address for the outcome of a run under `onUnknown: confirm`.'),
  ...handOverFields,
};

export const httpParamsSchema = fields({ url: httpUrl, ...requestShape });
export type HttpParams = z.infer<typeof httpParamsSchema>;

/** Whether the request holds the run, as it does by default. */
export function sendsRun({ params }: JobSettings): boolean {
  return (params.body ?? null) === null && !/^\s*(GET|HEAD)\s*$/i.test(String(params.method));
}

export function hasConfirmUrl({ params }: JobSettings): boolean {
  return Boolean(params.confirmUrl);
}
