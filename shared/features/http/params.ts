import { z } from 'zod';
import { choice, fields } from '../../../schemas/fields.js';
import { limits } from '../../../schemas/limits.js';
import { isHttpUrl, scalarText } from '../../../schemas/params.js';
import { duration } from '../../../schemas/time.js';
import { hasTags } from '../../base/templates/pieces.js';
import { handOverFields } from '../../core/handlers/hand-over.js';
import { headerText } from './encoding.js';

// One with tags is judged with the other templates.
const urlTemplate = z
  .string()
  .trim()
  .max(10_000)
  .refine((text) => hasTags(text) || isHttpUrl(text), 'must be an http:// or https:// address');

const condition = scalarText.pipe(z.string().trim().min(1).max(limits.expressionLength));

export const requestShape = {
  method: choice(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE']).optional().meta({ default: 'POST' }),
  headers: z
    .record(
      z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not a valid header name'),
      scalarText.refine((value) => headerText.test(value), 'must be one line of Latin-1 text'),
    )
    .optional()
    .describe('The values are Liquid over the run.'),
  body: z
    .unknown()
    .optional()
    .describe('Text is sent as text, anything else as JSON. Each text is Liquid over the run. Default: the run.'),
  succeedsIf: condition
    .optional()
    .describe('CEL over `status`, `headers` and `body`. When it is false, the attempt fails and may retry.'),
  permanentIf: condition.optional().describe('CEL over the same. When it is true, the run fails for good.'),
  connectTimeout: duration('1ms').optional().meta({ default: '10s' }),
  readTimeout: duration('1ms').optional().describe("The longest silence once connected. Default: the job's `timeout`."),
  confirmUrl: urlTemplate
    .optional()
    .describe('Belfry asks this address for the outcome of a run under `onUnknown: confirm`. Liquid, as `url` is.'),
  ...handOverFields,
};

export const httpParamsSchema = fields({
  url: urlTemplate.describe('Liquid over the run, after the host.'),
  ...requestShape,
});
export type HttpParams = z.infer<typeof httpParamsSchema>;

/** What `http` and `pool` have in common. */
export type RequestParams = Omit<HttpParams, 'url'>;
