import { z } from 'zod';
import { fields } from './fields.js';
import { limits } from './limits.js';
import { duration } from './time.js';

export const retrySchema = fields({
  delays: z.array(duration()).max(limits.retries).optional().describe('The wait before each retry; empty for none.'),
  max: z.int().min(0).max(limits.retries).optional().describe('The number of retries, with doubling, jittered waits.'),
  base: duration('1ms').optional().meta({ default: '1s' }),
  cap: duration('1ms').optional().meta({ default: '5m' }),
}).refine(
  ({ delays, max, base, cap }) => (delays ? max === undefined && !base && !cap : max !== undefined),
  'must be either { delays: [10s, 1m] } or { max: 5, base: 1s, cap: 5m }',
);
export type RetryPolicy = z.infer<typeof retrySchema>;
