import { z } from 'zod';
import { fields } from '../../../schemas/fields.js';
import { scalarText } from '../../../schemas/params.js';
import { poolName, routing } from '../../../schemas/pool.js';

export const xxlJobParamsSchema = fields({
  app: poolName.describe("The executors' app name, which is their pool."),
  handler: z.string().trim().min(1).max(255).describe('The name in `@XxlJob`.'),
  argument: scalarText.optional().describe('A run whose input is text gets that instead.'),
  routing,
});
