import { z } from 'zod';
import { parse, withoutNulls } from '../../../schemas/fields.js';
import { limits } from '../../../schemas/limits.js';
import { mailAddress } from '../../../schemas/recipients.js';
import { type ColumnKind, consentOf, describeUnclear, kindOfHeading } from './opt-outs.js';
import type { ReadPeople } from './read-table.js';

function kindOfField(field: string): ColumnKind | undefined {
  return field === 'state' ? 'status' : kindOfHeading(field);
}

const answer = z.union([z.boolean(), z.number(), z.string()], { error: 'must be true, false, a word or a date' });

const person = z.preprocess(
  (value) => (typeof value === 'string' ? { email: value } : withoutNulls(value)),
  z
    .object({
      email: mailAddress,
      name: z.string().max(200).optional(),
      subscribed: answer.optional().describe('False keeps the person as having left.'),
      status: answer.optional().describe('A word such as `subscribed`, `unsubscribed` or `bounced`.'),
      unsubscribedAt: answer.optional().describe('Any date keeps the person as having left.'),
    })
    .catchall(answer.describe('Any other heading that marks an opt-out in a file.'))
    .superRefine((given, context) => {
      const message = 'is not a known field; use one of email, name, subscribed, status, unsubscribedAt';
      for (const field of Object.keys(given)) {
        if (field !== 'email' && field !== 'name' && !kindOfField(field))
          context.addIssue({ code: 'custom', path: [field], message });
      }
    }),
);

export const peopleSchema = z.preprocess(
  (value) => (Array.isArray(value) ? value : [value]),
  z.array(person).max(limits.subscribersPerList),
);

/** A field marks an opt-out as a column with that heading does. */
export function readSubscriberJson(body: unknown): ReadPeople {
  const { people, rejected }: Pick<ReadPeople, 'people' | 'rejected'> = { people: [], rejected: [] };
  const optOut = new Set<string>();
  for (const [index, { email, name = '', ...rest }] of parse(peopleSchema, body).entries()) {
    const answers = Object.entries(rest).map(([field, value]) => {
      optOut.add(field);
      return { field, text: String(value), consent: consentOf(kindOfField(field) ?? 'remark', String(value)) };
    });
    const unclear = answers.find(({ consent }) => consent === 'unclear');
    if (answers.some(({ consent }) => consent === 'out')) people.push({ address: email, name, hasOptedOut: true });
    else if (unclear) rejected.push({ line: index + 1, reason: describeUnclear(unclear.field, unclear.text) });
    else people.push({ address: email, name });
  }
  const name = people.some((each) => each.name) ? ['name'] : [];
  return { people, rejected, columns: { email: ['email'], name, optOut: [...optOut] } };
}
