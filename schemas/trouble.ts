import { z } from 'zod';
import { time } from './time.js';

/** These come of what happened to a run, and are over when a later run succeeds. */
const eventKinds = ['failed', 'unconfirmed', 'missed', 'late', 'suspended', 'skipped'] as const;
/** These are found by looking, and last until they are no longer found, whatever the job's runs do. */
const conditionKinds = ['dead-letters', 'filter', 'stuck', 'blocked', 'unread', 'calendar', 'destination'] as const;

export type ConditionKind = (typeof conditionKinds)[number];
export type TroubleKind = (typeof eventKinds)[number] | ConditionKind;

export function isCondition(kind: TroubleKind): kind is ConditionKind {
  return (conditionKinds as readonly string[]).includes(kind);
}

/** Stands in for the job where commands are in trouble that name none which exists. */
export const commandsSubject = 'belfry.commands';

export const troubleSchema = z.object({
  job: z.string().describe(`\`${commandsSubject}\` for commands that name no job which exists.`),
  kind: z.enum([...eventKinds, ...conditionKinds]),
  cause: z.string(),
  since: time,
});
export type Trouble = z.infer<typeof troubleSchema>;
