import { z } from 'zod';
import { duration, toMillis } from '../../../schemas/time.js';
import { HandOver } from './handler.js';

export const handOverFields = {
  awaitResult: z.boolean().optional().describe('Keep the run open until a `result` command or its timeout.'),
  heartbeatTimeout: duration('1s').optional().describe('With `awaitResult`: the longest silence before giving up.'),
};

/** The hand-over that a job's parameters ask for, if any. */
export function handOverFor({
  awaitResult,
  heartbeatTimeout,
}: z.infer<z.ZodObject<typeof handOverFields>>): HandOver | undefined {
  if (!awaitResult) return undefined;
  return new HandOver(heartbeatTimeout ? toMillis(heartbeatTimeout) : undefined);
}
