import { z } from 'zod';
import { time } from './time.js';

/** These come from a run, and end when a later run succeeds. */
const eventKinds = ['failed', 'unconfirmed', 'missed', 'late', 'suspended', 'skipped'] as const;
/** Periodic checks find these. They last until the check passes, whatever the job's runs do. */
const conditionKinds = [
  'dead-letters',
  'filter',
  'stuck',
  'blocked',
  'unread',
  'calendar',
  'destination',
  'breaker',
] as const;

export type ConditionKind = (typeof conditionKinds)[number];
export type AlertKind = (typeof eventKinds)[number] | ConditionKind;

export function isCondition(kind: AlertKind): kind is ConditionKind {
  return (conditionKinds as readonly string[]).includes(kind);
}

/** Takes the job's place in alerts about commands that name no existing job. */
export const commandsSubject = 'belfry.commands';

export const openAlertSchema = z.object({
  job: z.string().describe(`\`${commandsSubject}\` for commands that name no existing job.`),
  kind: z.enum([...eventKinds, ...conditionKinds]),
  cause: z.string(),
  since: time,
});
export type OpenAlert = z.infer<typeof openAlertSchema>;
