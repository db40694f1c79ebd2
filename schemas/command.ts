import { z } from 'zod';
import { issueSchema, refusal, refusalCodes, within } from './errors.js';
import { callerKey, choice, fields, jobKey, parse, runId } from './fields.js';
import { type Job, jobBodySchema, jobSchema } from './job.js';
import { runSchema } from './run.js';
import { ownText } from './sentences.js';
import { date, duration, time, timeField } from './time.js';
import { cronFields } from './trigger.js';

const withReason = fields({ reason: z.string().max(500).optional() });
const input = z.unknown().optional().describe('Any JSON. The handler gets it as `run.input`.');

const slotTime = timeField(
  'must be a planned time with its offset, such as 2027-01-31T08:00:00+08:00, and not a date. To run business dates, use rerun',
);

const rearm = z
  .boolean()
  .optional()
  .describe('If the timer has already started or ended, make its next generation. Give the command an `id`.');

/** The `data` of each type of command. */
export const commandData = {
  add: jobBodySchema,
  stop: withReason,
  start: withReason,
  delete: withReason,
  reset: fields({}),
  rollback: fields({
    version: z.int().min(1).optional().describe("Default: the one before the current one, or a deleted job's last."),
    reason: z.string().max(500).optional(),
  }),
  cron: fields(cronFields),
  'promote-canary': fields({}),
  'drop-canary': fields({}),
  run: fields({
    input,
    key: callerKey.optional().describe('One key makes one run. Default: a new one.'),
    businessDate: date.optional().describe('Default: as for a slot at this time.'),
  }),
  postpone: fields({ by: duration('1ms').optional(), to: time.optional() }).refine(
    (data) => !data.by !== !data.to,
    'needs either by (a duration) or to (a time)',
  ),
  timer: fields({ key: callerKey, at: time.optional(), in: duration().optional(), input, rearm }).refine(
    (data) => !data.at !== !data.in,
    'needs either at (a time) or in (a duration)',
  ),
  'cancel-timer': fields({ key: callerKey }),
  backfill: fields({ from: slotTime, to: slotTime }).refine((data) => data.from <= data.to, {
    path: ['to'],
    error: 'must not be before from',
  }),
  rerun: fields({
    from: date.describe('The first business date.'),
    to: date.optional().describe('The last. Default: the same.'),
    downstream: z.boolean().optional().describe('Also the jobs that run after it, near and far.'),
    dryRun: z.boolean().optional().describe('Say what would run, and change nothing.'),
  }).refine(({ from, to = from }) => from <= to, { path: ['to'], error: 'must not be before from' }),
  result: fields({
    runId,
    attempt: z.int().min(1).optional().describe('The attempt reported on. Only a person settling a run leaves it out.'),
    outcome: choice(['running', 'succeeded', 'failed']).describe('`running` is a heartbeat.'),
    permanent: z.boolean().optional().describe('With `failed`: do not retry.'),
    output: z.unknown().optional(),
    error: z.string().optional(),
  }),
  'cancel-run': fields({ runId, reason: z.string().max(500).optional() }),
  'retry-run': fields({ runId }),
};
export type CommandType = keyof typeof commandData;
export type CommandData<Type extends CommandType> = z.infer<(typeof commandData)[Type]>;
const commandTypes = Object.keys(commandData) as [CommandType, ...CommandType[]];

/** These name a run, so they need not name its job. */
const runCommandTypes = ['result', 'cancel-run', 'retry-run'] as const;
export type RunCommandType = (typeof runCommandTypes)[number];

/** Those that a worker's token may send. */
export const workerCommandTypes: readonly CommandType[] = ['add', 'run', 'timer', 'cancel-timer'];

export const envelopeShape = {
  id: callerKey.optional().describe('With `actor`, makes a repeat harmless: it gets the first reply.'),
  once: z
    .boolean()
    .optional()
    .describe('With `id`: a timer or its cancel is recorded too, so a repeat undoes nothing.'),
  type: choice(commandTypes),
  job: jobKey.optional().describe("The job's key. Use it as the message key too, to keep a job's commands in order."),
  actor: callerKey.optional().describe('Who sends it, for the audit.'),
  traceparent: z.string().optional().describe('A W3C trace context for the run that it makes. A header also works.'),
  data: z.unknown().optional(),
};
const envelopeSchema = fields(envelopeShape);

/** Every command as one schema, for the published specifications. `parseCommand` gives better messages. */
export const commandSchema = z.union(
  commandTypes.map((type) => {
    const job = (runCommandTypes as readonly string[]).includes(type) ? envelopeShape.job : envelopeShape.job.unwrap();
    const data = commandData[type].safeParse({}).success ? commandData[type].optional() : commandData[type];
    return z.strictObject({ ...envelopeShape, type: z.literal(type), job, data }).meta({ title: type });
  }),
);

export type CommandOf<Type extends CommandType> = {
  id?: string;
  once?: boolean;
  type: Type;
  actor?: string;
  traceparent?: string;
  data: CommandData<Type>;
} & (Type extends RunCommandType ? { job?: string } : { job: string });
export type Command = { [Type in CommandType]: CommandOf<Type> }[CommandType];

export function namesRun(command: Command): command is Extract<Command, { type: RunCommandType }> {
  return (runCommandTypes as readonly string[]).includes(command.type);
}

export function parseCommand(value: unknown): Command {
  const envelope = parse(envelopeSchema, value);
  const data = within('data', () => parse<unknown>(commandData[envelope.type], envelope.data ?? {}));
  // `data` was checked by the schema of this very type, which the compiler cannot follow.
  const command = { ...envelope, data } as Command;
  if (!command.job && !namesRun(command)) throw refusal('invalid', 'job', 'is required; give the key of the job');
  if (command.type === 'add' && (command.data.key ?? command.job) !== command.job) {
    throw refusal('invalid', 'data.key', `must match the job, "${command.job}", or be left out`);
  }
  return command;
}

const changed = z.boolean().describe('False when the command found nothing to change.');
const jobResult = jobSchema.extend({ changed });
export type JobResult = Job & { changed: boolean };

const runResult = runSchema
  .omit({ input: true, output: true, progress: true, receivedAt: true, traceparent: true })
  .extend({
    changed,
    note: ownText.optional().describe('Why nothing changed, or what else the sender should know.'),
  });
export type RunResult = z.infer<typeof runResult>;

const deleteResult = z.object({ key: z.string(), changed, cancelled: z.int().describe('Waiting runs cancelled.') });
const backfillResult = z.object({
  changed,
  slots: z.int().describe('The slots in the range.'),
  scheduled: z.int().describe('Those of them that will now run.'),
  firstBusinessDate: date.optional().describe('Of those that will now run, if any will.'),
  lastBusinessDate: date.optional(),
});

const rerunResult = z.object({
  changed,
  matched: z.int().describe('The keys that run again, of all the jobs.'),
  jobs: z
    .array(
      z.object({
        job: z.string(),
        runs: z.int(),
        dates: z.array(date),
        spawned: z.int().describe('How many runs these spawned last time. They spawn anew.'),
      }),
    )
    .describe('Each parent comes before its children.'),
  warnings: z.array(ownText).describe('What will keep some of them from starting.'),
});

/** The `result` in the reply to each type of command. A sharded run is answered for by its shard 0. */
export const commandResults = {
  add: jobResult,
  stop: jobResult,
  start: jobResult,
  delete: deleteResult,
  reset: jobResult,
  rollback: jobResult,
  cron: jobResult,
  'promote-canary': jobResult,
  'drop-canary': jobResult,
  run: runResult,
  postpone: runResult,
  timer: runResult,
  'cancel-timer': runResult,
  backfill: backfillResult,
  rerun: rerunResult,
  result: runResult,
  'cancel-run': runResult,
  'retry-run': runResult,
} satisfies Record<CommandType, z.ZodType>;
export type CommandResult<Type extends CommandType> = (typeof commandResults)[Type] extends typeof jobResult
  ? JobResult
  : z.infer<(typeof commandResults)[Type]>;

const replyErrorSchema = z.object({
  code: z.enum(refusalCodes),
  message: ownText,
  issues: z.array(issueSchema),
});

export const replySchema = z.object({
  commandId: z.string(),
  actor: z.string(),
  job: z.string().nullable(),
  ok: z.boolean(),
  result: z.unknown().optional(),
  error: replyErrorSchema.optional(),
});
export type Reply = z.infer<typeof replySchema>;
