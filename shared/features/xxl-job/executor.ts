import { z } from 'zod';
import { stringifyJson } from '../../../schemas/json.js';
import type { OutboundClient } from '../../platform/outbound/client.js';
import { OutboundError } from '../../platform/outbound/outbound-error.js';
import type { OutboundReply } from '../../platform/outbound/reply.js';
import { remoteCallTimeout } from '../remote-tasks/remote-task.js';
import { tokenHeader } from './protocol.js';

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

/** A Java executor gives the rest of a log in one piece. This is more than an attempt's log can take. */
const longestAnswer = 1024 * 1024;

// The payload is `content` up to 3.2, and `data` from 3.3.
const answerSchema = z.object({
  code: z.number(),
  msg: z.string().nullish(),
  content: z.unknown().optional(),
  data: z.unknown().optional(),
});

/** A log that was cut short is closed again after its last whole character, so that its start can be read. */
function textOfAnswer({ body, truncated }: OutboundReply): string {
  const [, start] = (truncated && /"logContent"\s*:\s*"((?:[^"\\]+|\\u.{4}|\\[^u])*)/.exec(body.toString())) || [];
  return start === undefined ? body.toString() : `{"code":200,"data":{"isCut":true,"logContent":"${start}"}}`;
}

function readAnswer(reply: OutboundReply): z.infer<typeof answerSchema> {
  try {
    return answerSchema.parse(JSON.parse(textOfAnswer(reply)));
  } catch {
    // A server error may come from a gateway that did pass the request on.
    const stage = reply.status >= 500 ? 'sent' : 'unsent';
    throw new OutboundError(stage, `It answered HTTP ${reply.status}, and not as an executor does`);
  }
}

export function callingWith(client: OutboundClient, token: string): CallExecutor {
  return async (url, route, body) => {
    const reply = await client.send({
      url: `${url}/${route}`,
      method: 'POST',
      headers: { 'Content-Type': 'application/json;charset=UTF-8', [tokenHeader]: token },
      body: stringifyJson(body),
      maxBytes: longestAnswer,
      connectTimeout: 3000,
      signal: AbortSignal.timeout(remoteCallTimeout),
    });
    const { code, msg, content, data } = readAnswer(reply);
    // Only the text tells this from "busy", or from an unknown handler that may be named refreshAccessToken.
    if (code !== 200 && /\baccess token\b/i.test(msg ?? ''))
      throw new OutboundError('unsent', 'It has another access token');
    return {
      isYes: code === 200,
      message: (msg ?? `code ${code}`).replaceAll(token, '[secret]'),
      payload: data ?? content,
    };
  };
}
