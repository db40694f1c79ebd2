import { z } from 'zod';
import { fields } from '../../../schemas/fields.js';
import { template } from '../../../schemas/params.js';
import { poolName, routing } from '../../../schemas/pool.js';
import { requestShape } from '../http/params.js';

export const poolParamsSchema = fields({
  pool: poolName,
  path: z
    .string()
    .trim()
    .max(10_000)
    .optional()
    .describe("Follows the member's address, and may have a query. Liquid over the run."),
  routing,
  hashKey: template.optional().describe("Liquid over the run. Default: the run's key, or for a slot the job's."),
  ...requestShape,
}).refine(({ hashKey, routing: chosen }) => hashKey === undefined || chosen === 'consistent-hash', {
  path: ['hashKey'],
  error: 'goes only with routing: consistent-hash',
});
export type PoolParams = z.infer<typeof poolParamsSchema>;
