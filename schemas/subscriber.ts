import { z } from 'zod';
import { fields, identifier } from './fields.js';
import { time } from './time.js';

export const listName = identifier(64);

export const subscriberStates = ['subscribed', 'left', 'removed'] as const;

export const subscriberSchema = z.object({
  email: z.string(),
  name: z.string(),
  state: z.enum(subscriberStates).describe('`left` by their own link, `removed` by an operator.'),
  changedAt: time,
});
export type Subscriber = z.infer<typeof subscriberSchema>;

export const subscriberBodySchema = fields({ name: z.string().max(200).optional() });

export const importResultSchema = z.object({
  added: z.int(),
  known: z.int().describe('Already subscribed, or repeated in the input.'),
  left: z.int().describe('Not added, because they left or were removed.'),
  rejected: z.array(z.object({ line: z.int(), reason: z.string() })).describe('The first thousand bad rows.'),
  rejectedCount: z.int(),
});
export type ImportResult = z.infer<typeof importResultSchema>;

export const listSummarySchema = z.object({ name: z.string(), subscribed: z.int(), left: z.int() });
export type ListSummary = z.infer<typeof listSummarySchema>;
