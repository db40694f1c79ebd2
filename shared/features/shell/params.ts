import { z } from 'zod';
import { fields } from '../../../schemas/fields.js';
import { scalarText } from '../../../schemas/params.js';

export const shellParamsSchema = fields({
  command: z.string().min(1).describe('Given to the shell after `-c`.'),
  shell: z.string().min(1).optional().meta({ default: '/bin/sh' }),
  env: z.record(z.string().regex(/^[A-Za-z_]\w*$/, 'is not a valid variable name'), scalarText).optional(),
  stdin: z.string().optional().describe('Default: the run as JSON.'),
  cwd: z.string().min(1).optional().describe("A leading `~` is the runner's home."),
});
