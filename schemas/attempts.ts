import { z } from 'zod';
import { callerKey, choice, fields, handlerName, queueName, runId } from './fields.js';
import { limits } from './limits.js';
import { runMessageSchema } from './messages.js';
import { logLevels, runSchema } from './run.js';
import { duration, toMillis } from './time.js';

// The calls of a pull worker. `docs/reference/worker-protocol.md` explains them.

export const workerName = callerKey
  .refine((name) => name.length <= limits.workerNameLength, `must have at most ${limits.workerNameLength} characters`)
  .describe('Shown on its runs. The same in all its calls.');

const longestWait = `${limits.claimWaitSeconds}s`;
const attemptShape = { runId, attempt: z.int().min(1) };
const millis = z.number().min(0);

export const claimRequestSchema = fields({
  worker: workerName,
  requestId: callerKey.describe('A repeat gets the same runs.'),
  queue: queueName.default('default'),
  handlers: z.array(handlerName).min(1).max(limits.handlersPerWorker),
  max: z.int().min(0).max(limits.workerConcurrency).describe('How many runs it can start now.'),
  wait: duration()
    .refine((wait) => toMillis(wait) <= toMillis(longestWait), `must be at most ${longestWait}`)
    .default('0s')
    .describe('How long to wait if no run is due.'),
});
export type ClaimRequest = z.infer<typeof claimRequestSchema>;

const claimedRunSchema = z.object({
  ...runMessageSchema.shape,
  ...runSchema.pick({ source: true, generation: true, traceparent: true }).shape,
  handler: z.string(),
  params: z.record(z.string(), z.unknown()).describe('References to secrets are not filled.'),
  idempotencyKey: z.string(),
  leaseMs: z.int().describe('For how long the attempt is yours without a heartbeat.'),
  waitedMs: z.int().describe('For how long Belfry had this request before the lease began.'),
  timeoutMs: z.int().describe("How much of the job's timeout is left."),
  gatherMs: z
    .int()
    .optional()
    .describe('For how long after the lease began its result may wait, to be sent with others.'),
});
export type ClaimedRun = z.infer<typeof claimedRunSchema>;

export const claimAnswerSchema = z.object({ runs: z.array(claimedRunSchema) });

const heartbeatShape = {
  ...attemptShape,
  progress: z.unknown().optional(),
  logs: z.array(fields({ level: choice(logLevels).default('info'), line: z.string() })).optional(),
  logOffset: z.int().min(0).optional().describe('How many lines were confirmed before these. Makes a repeat harmless.'),
};
const heartbeatSchema = fields(heartbeatShape);
export type Heartbeat = z.infer<typeof heartbeatSchema>;

export const heartbeatRequestSchema = fields({
  worker: workerName,
  attempts: z.array(heartbeatSchema).max(limits.attemptsPerRequest),
});

const stopSchema = z.object({ runId: z.string(), attempt: z.int(), reason: z.enum(['cancelled', 'timeout', 'lost']) });
export type Stop = z.infer<typeof stopSchema>;

export const heartbeatAnswerSchema = z.object({ stop: z.array(stopSchema) });

const resultSchema = fields({
  ...heartbeatShape,
  outcome: choice(['succeeded', 'failed', 'unknown', 'aborted', 'handed-over']),
  output: z.unknown().optional(),
  // Checked further for each run by itself, so that a bad spawn fails its run and not the request.
  spawns: z.array(fields({ job: z.string(), key: z.unknown().optional(), input: z.unknown().optional() })).optional(),
  error: z.string().optional(),
  stack: z.string().optional(),
  permanent: z.boolean().optional().describe('With `failed`: do not retry.'),
  retryAfterMs: millis.optional().describe('With `failed`: the least wait before a retry.'),
  stillRunning: z.boolean().optional().describe('With `aborted`: the handler has not returned.'),
  heartbeatTimeoutMs: millis.optional().describe('With `handed-over`: the longest silence before giving up.'),
});
export type AttemptResult = z.infer<typeof resultSchema>;

export const finishRequestSchema = fields({
  worker: workerName,
  results: z.array(resultSchema).max(limits.attemptsPerRequest),
});

export const finishAnswerSchema = z.object({
  results: z.array(z.object({ runId: z.string(), accepted: z.boolean() })),
});

export const previousRequestSchema = fields({ worker: workerName, ...attemptShape });

export const spawnedRequestSchema = fields({
  worker: workerName,
  ...attemptShape,
  cursor: runId.optional().describe('The `nextCursor` of the page before.'),
});

export const previousAnswerSchema = z.object({
  run: runSchema.nullable(),
  outputFault: z.string().nullable().describe('Why its output is not what its handler gave.'),
});
export type Previous = z.infer<typeof previousAnswerSchema>;
