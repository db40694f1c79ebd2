import { z } from 'zod';
import { fields, identifier, textOrNumber } from './fields.js';
import { limits } from './limits.js';
import { mailAddress, mentions, oneOrMany, phoneNumbers } from './recipients.js';
import { duration, time } from './time.js';

export const rotaName = identifier(64);

export const personName = z.string().trim().min(1).max(100);

const personShape = {
  name: textOrNumber(personName),
  to: oneOrMany(mailAddress, 5, 1).optional().describe('For a mail channel.'),
  mention: mentions.optional(),
  phone: phoneNumbers.optional(),
};
export type Person = z.infer<z.ZodObject<typeof personShape>>;

export const overrideSchema = fields({ ...personShape, from: time, until: time }).refine(
  ({ from, until }) => from < until,
  {
    path: ['until'],
    error: 'must be after from',
  },
);

const rotaShape = {
  people: z.array(fields(personShape)).min(1).max(limits.peoplePerRota).describe('They take turns in this order.'),
  every: duration('1s').describe('The length of a turn, on the clock of `timezone`.'),
  startAt: time.describe("When the first person's turn starts. That person is also on call before it."),
  timezone: z.string().max(64).optional().describe('Default: BELFRY_TIMEZONE, or else UTC.'),
  overrides: z
    .array(overrideSchema)
    .max(limits.overridesPerRota)
    .optional()
    .describe('Who stands in, and when. One of `people` needs only the name. Where two overlap, the later one holds.'),
};

export type Override = z.infer<typeof overrideSchema>;

export const strangerFault = 'is not one of people; correct it, or add their to, mention or phone';

/** Whether there is no way to reach the person who stands in. */
export function isStranger(people: Person[], { name, to, mention, phone }: Override): boolean {
  return !(to ?? mention ?? phone ?? findPerson(people, name));
}

function refuseStrangers({ people, overrides = [] }: Omit<Rota, 'name'>, context: z.RefinementCtx): void {
  const index = overrides.findIndex((override) => isStranger(people, override));
  if (index >= 0) context.addIssue({ code: 'custom', path: ['overrides', index, 'name'], message: strangerFault });
}

export function findPerson(people: Person[], name: string): Person | undefined {
  return people.find((person) => person.name.toLowerCase() === name.toLowerCase());
}

export type Rota = { name: string } & z.infer<z.ZodObject<typeof rotaShape>>;

export const rotaSchema = fields({ name: rotaName, ...rotaShape }).superRefine(refuseStrangers);

const readOnly = z.unknown().optional().meta({ readOnly: true });

/** A rota sent to a route that already names it. It may be a reply that was edited. */
export const rotaBodySchema = fields({
  name: rotaName.optional(),
  ...rotaShape,
  onCall: readOnly,
  next: readOnly,
  change: readOnly,
}).superRefine(refuseStrangers);

const shiftSchema = z.object({ ...personShape, until: time });
export type Shift = z.infer<typeof shiftSchema>;

export const rotaStatusSchema = z.object({
  name: rotaName,
  ...rotaShape,
  onCall: shiftSchema,
  next: shiftSchema.describe('Who is on call from `onCall.until`.'),
});
export type RotaStatus = z.infer<typeof rotaStatusSchema>;
