import { createHmac } from 'node:crypto';
import { isSuccess, type OutboundReply } from '../../../shared/outbound/reply.js';
import type { Driver } from './driver.js';
import { faultOfStatus, type Post } from './http.js';
import { linesIn, plainText } from './layout.js';

/** The headers of the Standard Webhooks specification. */
export function webhookHeaders(id: string, seconds: number, body: string, secret?: string): Record<string, string> {
  const headers = { 'webhook-id': id, 'webhook-timestamp': String(seconds) };
  if (!secret) return headers;
  const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice('whsec_'.length), 'base64') : secret;
  const signature = createHmac('sha256', key).update(`${id}.${seconds}.${body}`).digest('base64');
  return { ...headers, 'webhook-signature': `v1,${signature}` };
}

export function webhook(post: Post): Driver<string, OutboundReply> {
  return {
    render: ({ message: { title, lines }, isAlert, createdAt, mention }) => [
      JSON.stringify({
        type: isAlert ? 'belfry.alert' : 'belfry.message',
        timestamp: createdAt,
        data: { title, text: linesIn(plainText, lines), mention },
      }),
    ],
    send: (body, { id, traceparent, channel: { url = '', secret } }, signal) => {
      const signed = webhookHeaders(`msg_${id}`, Math.floor(Date.now() / 1000), body, secret);
      return post({ url, body, headers: { ...signed, ...(traceparent && { traceparent }) } }, signal);
    },
    classify: (reply) => (isSuccess(reply) ? undefined : faultOfStatus('The webhook', reply)),
  };
}
