import { z } from 'zod';
import { ownText } from './sentences.js';
import { time } from './time.js';
import { fieldChangeSchema } from './version.js';

const change = z.enum(['created', 'updated', 'unchanged', 'deleted']);
export type Change = z.infer<typeof change>;

export const namedChangeSchema = z.object({ name: z.string(), change });

const fields = z.array(fieldChangeSchema).optional().describe('In a dry run, of what would be updated.');
const sharedChanges = z.array(namedChangeSchema.extend({ fields }));

const cancels = z
  .object({ runs: z.int(), timers: z.int().optional().describe('In a dry run, the timers among them.') })
  .optional()
  .describe('The waiting runs of a job that is deleted.');

const movedTimesSchema = z.object({
  job: z.string(),
  timezone: z.string().nullable().describe('That of its cron.'),
  before: z.array(time).describe('Its next planned times, from the first that differs.'),
  after: z.array(time),
});
export type MovedTimes = z.infer<typeof movedTimesSchema>;

export const applyResultSchema = z.object({
  dryRun: z.boolean(),
  jobs: z.array(z.object({ key: z.string(), change, warnings: z.array(ownText), fields, cancels })),
  channels: sharedChanges,
  calendars: sharedChanges,
  pools: sharedChanges,
  rotas: sharedChanges,
  fireTimes: z
    .array(movedTimesSchema)
    .optional()
    .describe('In a dry run: the jobs whose times would move. A calendar can move jobs that the file lacks.'),
});
export type ApplyResult = z.infer<typeof applyResultSchema>;
