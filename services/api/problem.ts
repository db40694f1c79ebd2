import { STATUS_CODES } from 'node:http';
import { z } from 'zod';
import { type Issue, issueSchema, messageOf, Refusal, refusalCodes } from '../../schemas/errors.js';
import { describeBytes, limits } from '../../schemas/limits.js';
import { BusError } from '../../shared/bus/bus.js';
import { StoreError } from '../../shared/store/store.js';

export const problemSchema = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string(),
  code: z.enum([...refusalCodes, 'unauthorized', 'unavailable']),
  issues: z.array(issueSchema),
});
export type Problem = z.infer<typeof problemSchema>;

const statusOf: Record<Problem['code'], number> = {
  invalid: 400,
  expired: 400,
  unauthorized: 401,
  'not-found': 404,
  conflict: 409,
  'too-large': 413,
  internal: 500,
  unavailable: 503,
};

/** An RFC 9457 problem. */
export function problem(
  code: Problem['code'],
  detail: string,
  issues: Issue[] = [{ field: '', message: detail }],
): Problem {
  const status = statusOf[code];
  return { type: 'about:blank', title: STATUS_CODES[status] ?? '', status, detail, code, issues };
}

export function problemFrom(error: unknown): Problem {
  if (error instanceof Refusal) return problem(error.code, error.message, error.issues);
  if (error instanceof StoreError || error instanceof BusError) {
    return problem('unavailable', `${error.message}. Try again; a command that has an id is safe to repeat`);
  }
  const { statusCode = 500 } = error as { statusCode?: number };
  if (statusCode === 413) {
    const [one, many] = [limits.messageBytes, limits.batchBytes].map(describeBytes);
    return problem('too-large', `The body is over the limit: ${one}, or ${many} for /commands and /apply`);
  }
  return statusCode < 500
    ? problem('invalid', messageOf(error))
    : problem('internal', "A fault in Belfry; see the server's log");
}
