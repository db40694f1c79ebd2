import { z } from 'zod';
import { callerKey, fields } from './fields.js';

/** What a job is tried with. */
export const sampleSchema = fields({
  input: z.unknown().optional().describe("Any JSON, as a run's input."),
  key: callerKey.optional().describe("The run's key. Default: `sample`."),
});
export type Sample = z.infer<typeof sampleSchema>;

const trialRequestSchema = z.object({
  method: z.string(),
  url: z.string().describe("With `pool`, the part that follows a member's address."),
  pool: z.string().optional(),
  headers: z.record(z.string(), z.string()).describe("The job's headers, and those that name the run."),
  body: z.string().nullable().describe('The text that would be sent.'),
  confirmUrl: z.string().optional(),
});
export type TrialRequest = z.infer<typeof trialRequestSchema>;

export const trialSchema = z.object({
  job: z.string(),
  handler: z.string(),
  request: trialRequestSchema
    .nullable()
    .describe('References to secrets stay as they are written. Null if the handler has no request to show.'),
});
export type Trial = z.infer<typeof trialSchema>;
