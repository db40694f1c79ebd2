import { z } from 'zod';
import { stringifyJson } from '../../../schemas/json.js';
import { errandPatience } from '../../../shared/errands/errands.js';
import { tokenHeader } from '../../../shared/errands/xxl-job.js';
import type { OutboundClient } from '../../../shared/outbound/client.js';
import { OutboundError } from '../../../shared/outbound/outbound-error.js';

interface ExecutorAnswer {
  isYes: boolean;
  message: string;
  payload: unknown;
}

/** Rejects with an `OutboundError` and nothing else. */
export type CallExecutor = (
  url: string,
  route: 'run' | 'idleBeat' | 'kill' | 'log',
  body: object,
) => Promise<ExecutorAnswer>;

/** An executor gives the rest of a log in one piece. Far more than an attempt's log can take. */
const longestAnswer = 8 * 1024 * 1024;

// The payload is `content` up to 3.2, and `data` from 3.3.
const answerSchema = z.object({
  code: z.number(),
  msg: z.string().nullish(),
  content: z.unknown().optional(),
  data: z.unknown().optional(),
});

export class TooLongError extends OutboundError {}

export function callingWith(client: OutboundClient, token: string): CallExecutor {
  return async (url, route, body) => {
    const reply = await client.send({
      url: `${url}/${route}`,
      method: 'POST',
      headers: { 'Content-Type': 'application/json;charset=UTF-8', [tokenHeader]: token },
      body: stringifyJson(body),
      maxBytes: longestAnswer,
      connectTimeout: 3000,
      signal: AbortSignal.timeout(errandPatience),
    });
    if (reply.truncated) throw new TooLongError('sent', 'Its answer is too long');
    try {
      const { code, msg, content, data } = answerSchema.parse(JSON.parse(reply.body.toString()));
      return {
        isYes: code === 200,
        message: (msg ?? `code ${code}`).replaceAll(token, '[secret]'),
        payload: data ?? content,
      };
    } catch {
      // A server error may come from a gateway that did pass the request on.
      if (reply.status >= 500) throw new OutboundError('sent', `It answered HTTP ${reply.status}`);
      return {
        isYes: false,
        message: `it answered HTTP ${reply.status}, and not as an executor does`,
        payload: undefined,
      };
    }
  };
}
