import { createHmac } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { type Received, startTarget } from './target.js';

export const robotToken = '5ca1ab1e0ddba11c0ffee5ca1ab1e0dd';
export const robotSecret = 'SECmade-up-test-secret';

interface Posted {
  at: number;
  title: string;
  text: string;
  // biome-ignore lint/suspicious/noExplicitAny: whatever the product sent
  body: any;
}

interface Options {
  /** The clock by which it counts its rate. */
  now?: () => number;
  limit?: number;
  window?: number;
  keyword?: string;
}

/** A custom robot as DingTalk's documents describe it: it checks token, signature, shape, size, keyword and rate, and drops a repeated `msgUuid`. */
export async function startRobot({ now = Date.now, limit = 20, window = 60_000, keyword }: Options = {}) {
  let blockedUntil = 0;
  const robot = {
    /** When each request came, whatever became of it. */
    requests: [] as number[],
    posted: [] as Posted[],
    refusals: [] as number[],
    /** Answers in place of the robot once that has taken the message, as a gateway might. */
    loseAnswer: undefined as ((response: ServerResponse) => unknown) | undefined,
    /** Answers in place of the robot, unless it returns false. */
    misbehave: undefined as ((response: ServerResponse, request: number) => unknown) | undefined,
  };

  const refusalOf = ({ url, headers, text: raw }: Received): [number, string] | undefined => {
    const query = new URL(url, 'http://robot').searchParams;
    const timestamp = Number(query.get('timestamp'));
    const sign = createHmac('sha256', robotSecret).update(`${timestamp}\n${robotSecret}`).digest('base64');
    const { msgtype, markdown, text } = JSON.parse(raw);
    const content = msgtype === 'text' ? text?.content : msgtype === 'markdown' && markdown?.title && markdown.text;
    if (query.get('access_token') !== robotToken) return [300005, `token ${query.get('access_token')} is not exist`];
    if (!headers['content-type']?.startsWith('application/json')) return [43004, 'invalid Content-Type'];
    if (!(Math.abs(timestamp - Date.now()) < 3_600_000)) return [310000, 'invalid timestamp'];
    if (query.getAll('sign').join() !== sign) return [310000, 'sign not match'];
    if (!content) return [40035, 'missing parameter'];
    if (Buffer.byteLength(raw) > 20_000) return [460101, 'message too long'];
    if (keyword && !content.includes(keyword)) return [310000, 'keywords not in content'];
    if (robot.requests.filter((at) => at > now() - window).length > limit) blockedUntil = now() + 600_000;
    return now() < blockedUntil ? [410100, 'send too fast'] : undefined;
  };

  const { url } = await startTarget((call, response) => {
    robot.requests.push(now());
    if (robot.misbehave && robot.misbehave(response, robot.requests.length) !== false) return;
    const [errcode, errmsg] = refusalOf(call) ?? [0, 'ok'];
    const body = JSON.parse(call.text);
    if (errcode) robot.refusals.push(errcode);
    else if (!body.msgUuid || robot.posted.every((each) => each.body.msgUuid !== body.msgUuid))
      robot.posted.push({
        at: now(),
        title: body.markdown?.title,
        text: body.markdown?.text ?? body.text.content,
        body,
      });
    if (robot.loseAnswer) robot.loseAnswer(response);
    else response.end(JSON.stringify({ errcode, errmsg }));
  });
  return Object.assign(robot, { url: `${url}/robot/send?access_token=${robotToken}` });
}

export function busy(response: ServerResponse) {
  response.end('{"errcode":-1,"errmsg":"system busy"}');
}
