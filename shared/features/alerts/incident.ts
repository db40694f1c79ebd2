import type { AlertKind } from '../../../schemas/alert.js';
import { commandsSubject, isCondition } from '../../../schemas/alert.js';
import { toMillis } from '../../../schemas/time.js';
import { sql } from '../../platform/store/sql.js';
import type { Database } from '../../platform/store/store.js';
import { Table } from '../../platform/store/table.js';
import type { TrackedRows } from '../../platform/store/tracked-rows.js';

/** All that has gone wrong with one job since it was last well, and what its owner has been told of it. */
export interface Incident {
  /** The job, and the sender if there is one. A condition has an incident of its own, as `JOB/KIND`. */
  subject: string;
  job: string;
  /** For a channel's job: the job whose messages fail, and whose owner is alerted. */
  sender: string | null;
  /** These three are of the latest problem. */
  kind: AlertKind;
  cause: string;
  runId: number | null;
  openedAt: number;
  troubledAt: number;
  troubles: number;
  /** Failed runs in a row, where the shards of `failedKey` count once. */
  failures: number;
  failedKey: string | null;
  /** The latest success since the latest problem, and when the first came. */
  recoveredBy: number | null;
  recoveredAt: number | null;
  /** A closed incident is remembered for a while, so that a relapse is known as one. */
  closedAt: number | null;
  relapses: number;
  /** Every kind of problem so far, with spaces between. */
  kinds: string;
  /** A kind of problem that the owner has had no alert for. */
  hasNews: boolean;
  toldAt: number | null;
  /** The channel that got the alert, if there was one. */
  toldTo: string | null;
  reminders: number;
  escalation: 'none' | 'due' | 'done';
  /** When the notifier next has something to do about it. */
  dueAt: number | null;
}

export const incidentsTable = new Table<Incident>({
  name: 'belfry_incidents',
  primaryKey: 'subject',
  fields: [
    'subject',
    'job',
    'sender',
    'kind',
    'cause',
    'runId',
    'openedAt',
    'troubledAt',
    'troubles',
    'failures',
    'failedKey',
    'recoveredBy',
    'recoveredAt',
    'closedAt',
    'relapses',
    'kinds',
    'hasNews',
    'toldAt',
    'toldTo',
    'reminders',
    'escalation',
    'dueAt',
  ],
  booleans: ['hasNews'],
});

/** Whether a row is a condition's, going by its subject. */
export const isConditionSql = sql`subject LIKE '%/%'`;

/** How long news waits for other jobs that fail with it. */
export const gatherTime = 2000;
/** The last of each list repeats. A job that keeps relapsing must stay well for longer before it counts as recovered. */
const reminderGaps = ['1h', '4h', '1d'];
const quietTimes = ['5s', '10m', '1h'];
const relapseMemory = '6h';

function nth(durations: string[], index: number): number {
  return toMillis(durations[Math.min(index, durations.length - 1)] ?? '');
}

function openIncident(
  names: Pick<Incident, 'subject' | 'job' | 'sender' | 'kind'>,
  now: number,
  relapses: number,
): Incident {
  return {
    ...names,
    cause: '',
    runId: null,
    openedAt: now,
    troubledAt: now,
    troubles: 0,
    failures: 0,
    failedKey: null,
    recoveredBy: null,
    recoveredAt: null,
    closedAt: null,
    relapses,
    kinds: '',
    hasNews: false,
    toldAt: null,
    toldTo: null,
    reminders: 0,
    escalation: 'none',
    dueAt: null,
  };
}

export interface Step {
  action: 'alert' | 'remind' | 'recover' | 'forget';
  at: number;
}

/** What the incident calls for next, and when; nothing while it only waits for the job's next run. */
export function nextStep(incident: Incident): Step | undefined {
  const { closedAt, recoveredAt, troubledAt, toldAt, kind } = incident;
  if (closedAt !== null) return { action: 'forget', at: closedAt + toMillis(relapseMemory) };
  if (toldAt === null || incident.hasNews) return { action: 'alert', at: troubledAt + gatherTime };
  const remindAt = toldAt + nth(reminderGaps, incident.reminders);
  // In a busy job a success follows each failure at once, and must not put the reminder off for ever.
  if (recoveredAt !== null && troubledAt < remindAt) {
    return { action: 'recover', at: recoveredAt + nth(quietTimes, incident.relapses) };
  }
  const goesOn = troubledAt > toldAt || kind === 'suspended' || isOngoing(incident);
  return goesOn ? { action: 'remind', at: remindAt } : undefined;
}

/** Whether it goes on doing harm with nothing new to say. Old dead letters do not. */
export function isOngoing({ kind, recoveredAt }: Incident): boolean {
  return isCondition(kind) && kind !== 'dead-letters' && recoveredAt === null;
}

/** Brings the notifier's next check forward. Never back: a stream of failures must not put its own alert off. */
export function planNextStep(incident: Incident): void {
  const at = nextStep(incident)?.at;
  if (at !== undefined) incident.dueAt = Math.min(at, incident.dueAt ?? at);
}

/** The subject's open incident, which is begun if it has none. */
export function ensureOpenIncident(
  tracked: TrackedRows<Incident>,
  known: Incident | undefined,
  names: Pick<Incident, 'subject' | 'job' | 'sender' | 'kind'>,
  now: number,
): Incident {
  if (known?.closedAt === null) return known;
  const fresh = openIncident(names, now, (known?.relapses ?? -1) + 1);
  if (known) return Object.assign(known, fresh);
  tracked.add(fresh);
  return fresh;
}

/** Those of jobs that were purged, which a notifier has not already forgotten. */
export async function purgeIncidents(database: Database): Promise<void> {
  const isOrphan = sql`job <> ${commandsSubject} AND job NOT IN (SELECT job FROM belfry_jobs)`;
  await incidentsTable.deleteFound(database, sql`WHERE ${isOrphan} LIMIT 500`);
}
