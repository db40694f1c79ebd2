import { z } from 'zod';
import { channelName } from './channel.js';
import type { Delivery } from './delivery.js';
import { limits } from './limits.js';
import { mentions, oneOrMany } from './recipients.js';
import { secretReference } from './secret-reference.js';
import { listName } from './subscriber.js';

// The kinds of parameter that several built-in handlers take.

export function isHttpUrl(text: string): boolean {
  // A secret may be the whole address or any part of it, so such an address is judged once it is filled.
  if (text.search(secretReference) >= 0) return /^(https?:\/\/|\$\{)/i.test(text);
  return /^https?:\/\//i.test(text) && URL.canParse(text);
}

export const httpUrl = z.string().trim().max(8000).refine(isHttpUrl, 'must be an http:// or https:// address');
export const scalarText = z.preprocess(
  (value) => (['number', 'bigint', 'boolean'].includes(typeof value) ? String(value) : value),
  z.string(),
);

export const template = scalarText.pipe(z.string().max(limits.templateLength));

export const destinationShape = {
  channel: channelName,
  to: oneOrMany(template, 50, 1)
    .optional()
    .describe("Mail addresses. Without `to` and `list`, the channel's `to` is used."),
  list: listName.optional().describe('A list of subscribers, who each get their own mail.'),
  mention: mentions.optional(),
};
export type Destination = z.infer<z.ZodObject<typeof destinationShape>> & Pick<Delivery, 'attach'>;
