import { type AlertKind, conditionKinds } from '../../../schemas/alert.js';
import { isDeliveryJob, purposeOf } from '../../../schemas/delivery.js';
import { previewJob } from '../../../schemas/digest-preview.js';
import { canonicalJson } from '../../../schemas/json.js';
import { type EscalationStep, stepsOf } from '../../../schemas/owner.js';
import { formatDuration, toMillis } from '../../../schemas/time.js';
import { type JobRow, jobsTable, settingsOf } from '../../core/jobs/job-row.js';
import { hasReason, reasonCodeOf, reasonSentence } from '../../core/reasons.js';
import type { Changes, Listener, ListenerContext } from '../../core/runs/listeners.js';
import type { RunRow } from '../../core/runs/run-row.js';
import { inUnitOfWork } from '../../core/runs/settle.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { chunks, sql } from '../../platform/store/sql.js';
import type { Transaction } from '../../platform/store/store.js';
import { renumberSteps, stepsDueByFailures } from './escalation.js';
import { type IncidentRow, IncidentSet, ownedJobOf, ownedJobSql } from './incident.js';
import { closeIncident, isNotedRepeatedly, planNextAction } from './next-action.js';

interface EventRun {
  id: number;
  job: string;
  runKey: string;
  shards: number;
  parentId: number | null;
}

/** Something that tells how a job is doing. */
export interface HealthEvent {
  job: string;
  kind: AlertKind | 'succeeded' | 'cancelled';
  cause: string;
  run?: EventRun;
}

/** What a run that has just ended, or become unconfirmed, says of its job. */
function healthEventOf(run: RunRow, now: number): HealthEvent | [] {
  const { job, state, error } = run;
  // The person who asked for it is told.
  if (job === previewJob) return [];
  // Most cancels are of timers that are not yet due, and so neither late nor slow. They need no read of incidents.
  if (state === 'cancelled' && run.scheduledFor > now) return [];
  if (state === 'succeeded' || state === 'cancelled' || state === 'failed' || state === 'unconfirmed') {
    return { job, kind: state, cause: error ?? '', run };
  }
  const code = reasonCodeOf(run);
  if (code !== 'misfire' && code !== 'too-large' && !hasReason(run, 'parent.gap')) return [];
  return { job, kind: code === 'misfire' ? 'missed' : 'skipped', cause: String(reasonSentence(run)), run };
}

/** Tells of an attempt that is running or has just succeeded, if it has taken longer than its job expects. */
export function slowEventOf(job: JobRow, run: RunRow, now: number): HealthEvent | [] {
  const limit = settingsOf(job).expect?.maxDuration;
  const { id, state, startedAt } = run;
  // An attempt in doubt may have ended long before anybody said so.
  if (!limit || startedAt === null || run.inDoubt || now - startedAt <= toMillis(limit)) return [];
  const took = formatDuration(Math.ceil((now - startedAt) / 1000) * 1000);
  const event = { job: job.job, kind: 'slow', run } as const;
  if (state === 'running')
    return {
      ...event,
      cause: `Run ${id} has been running for ${took}, and its maxDuration is ${limit}. It is still running.`,
    };
  return state === 'succeeded' ? { ...event, cause: `Run ${id} took ${took}, and its maxDuration is ${limit}.` } : [];
}

function recordSuccess(incident: IncidentRow, { run }: HealthEvent, now: number): void {
  if (!run) return;
  incident.recoveredBy = run.id;
  incident.recoveredAt ??= now;
  // One shard's success says nothing of the others.
  if (run.shards === 1) incident.failures = 0;
}

/** It is no recovery, but reminders must not say that the run still waits or runs. */
function recordCancel(incident: IncidentRow, { run }: HealthEvent): void {
  if (isNotedRepeatedly(incident.kind) && incident.runId === run?.id)
    incident.cause = `Run ${run.id} was cancelled. The next success ends this incident.`;
}

function recordProblem(
  incident: IncidentRow,
  { cause, run }: HealthEvent,
  kind: AlertKind,
  steps: EscalationStep[],
): void {
  const isNewKind = !incident.kinds.split(' ').includes(kind);
  if (isNewKind) incident.kinds += ` ${kind}`;
  // A run that is still late is the same problem again, and a suspension follows from failures that are counted.
  if (kind !== 'suspended' && (!isNotedRepeatedly(kind) || isNewKind)) incident.troubles++;
  if (kind === 'failed' && run) {
    if (run.shards === 1 || run.runKey !== incident.failedKey) incident.failures++;
    incident.failedKey = run.runKey;
  }
  const newSteps = stepsDueByFailures(incident, steps);
  incident.stepsReached |= newSteps;
  // What the owner is about to hear of is not displaced by more of what they know.
  if (isNewKind || !incident.hasNews || kind === incident.kind) {
    const lastFailure = kind === 'suspended' && incident.kind === 'failed' ? `; the last said: ${incident.cause}` : '';
    Object.assign(incident, { kind, cause: cause + lastFailure, runId: run?.id ?? incident.runId });
  }
  incident.hasNews ||= isNewKind || newSteps !== 0;
}

/** Locks those that the events may change, and answers whether there are any. */
async function lockIncidents(
  transaction: Transaction,
  incidents: IncidentSet,
  events: HealthEvent[],
): Promise<boolean> {
  const ids: number[] = [];
  for (const jobs of chunks([...new Set(events.map(({ job }) => job))])) {
    const found = await transaction.rows<Pick<IncidentRow, 'id' | 'job' | 'closedAt'>>(
      sql`SELECT id, job, closed_at AS closedAt FROM belfry_incidents ${transaction.dialect.useIndex('incidents_of_job')}
          WHERE job IN (${jobs}) AND subject IS NOT NULL AND kind NOT IN (${conditionKinds})`,
    );
    const affected = new Set(found.length > 0 ? events.filter(isProblem).map(({ job }) => job) : []);
    ids.push(...found.filter(({ job, closedAt }) => closedAt === null || affected.has(job)).map(({ id }) => id));
  }
  return (await incidents.lock(ids)).length > 0;
}

function isProblem({ kind }: HealthEvent): boolean {
  return kind !== 'succeeded' && kind !== 'cancelled';
}

/** The jobs of the runs that spawned the deliveries among these events. */
async function findSenders(
  transaction: Transaction,
  events: HealthEvent[],
): Promise<Map<number | null | undefined, JobRow>> {
  const parentIds = new Set(events.flatMap(({ job, run }) => (isDeliveryJob(job) && run?.parentId) || []));
  const senders = new Map<number | null | undefined, JobRow>();
  for (const ids of chunks([...parentIds])) {
    const parents = await transaction.rows<{ id: number; job: string }>(
      sql`SELECT id, job FROM belfry_runs WHERE id IN (${ids})`,
    );
    for (const sender of await jobsTable.selectByKeys(transaction, new Set(parents.map(({ job }) => job)))) {
      for (const { id, job } of parents) if (job === sender.job) senders.set(id, sender);
    }
  }
  return senders;
}

/** An alert that fails raises no alert, or a dead channel would feed itself. */
function reportFailedAlerts({ log, metrics }: Runtime, transaction: Transaction, events: HealthEvent[]): void {
  for (const { job, kind, cause, run } of events) {
    if (kind !== 'failed' || !run || purposeOf(run) !== 'alert') continue;
    transaction.afterCommit(() => {
      log.error({ job, runId: run.id, cause }, 'An alert could not be delivered');
      metrics.failedAlerts.inc();
    });
  }
}

/** Folds events into incidents, whose rows are the last that a transaction locks. While all is well, it reads once. */
async function recordHealthEvents(all: HealthEvent[], { runtime, transaction, jobs }: ListenerContext): Promise<void> {
  const { now } = transaction;
  reportFailedAlerts(runtime, transaction, all);
  const events = all.filter(({ kind, run }) => !run || !purposeOf(run) || kind === 'late' || kind === 'succeeded');
  const incidents = new IncidentSet(transaction);
  if (!(await lockIncidents(transaction, incidents, events)) && !events.some(isProblem)) return;
  const senders = await findSenders(transaction, events);
  for (const event of events) {
    const { job, kind, run } = event;
    const sender = isDeliveryJob(job) ? senders.get(run?.parentId) : undefined;
    const subject = sender ? `${job} ${sender.job}` : job;
    let incident = incidents.unresolved(subject);
    if (kind === 'succeeded') {
      if (incident) recordSuccess(incident, event, now);
    } else if (kind === 'cancelled') {
      if (incident) recordCancel(incident, event);
    } else if (!isNotedRepeatedly(kind) || !run || incident?.recoveredBy !== run.id) {
      // Otherwise the run has succeeded since it was seen.
      incident = incidents.ensureOpen({ subject, job, sender: sender?.job ?? null, kind });
      recordProblem(incident, event, kind, stepsOf(settingsOf(sender ?? jobs.of(event)).owner));
      Object.assign(incident, { troubledAt: now, recoveredAt: null, recoveredBy: null });
    }
    if (incident) planNextAction(incident);
  }
  await incidents.save();
}

/** The same for events that no transaction brought about. */
export async function noteHealthEvents(runtime: Runtime, events: HealthEvent[]): Promise<void> {
  if (events.length === 0) return;
  await inUnitOfWork(runtime, async (unit) => {
    await unit.jobs.lock(
      events.map(({ job }) => job),
      'share',
    );
    await recordHealthEvents(events, unit);
  });
}

async function closeIncidentsOf(transaction: Transaction, deleted: string[]): Promise<void> {
  const incidents = new IncidentSet(transaction);
  for (const jobs of chunks(deleted)) {
    const rest = sql`WHERE closed_at IS NULL AND (job IN (${jobs}) OR sender IN (${jobs}))`;
    for (const incident of await incidents.lockFound(rest)) closeIncident(incident, transaction.now);
  }
  await incidents.save();
}

async function followNewSteps({ transaction, jobs }: ListenerContext, defined: Changes['defined']): Promise<void> {
  const incidents = new IncidentSet(transaction);
  const stepsNow = (job: string): EscalationStep[] => stepsOf(settingsOf(jobs.of({ job })).owner);
  const changed = defined.filter(
    ({ job, before }) => before && canonicalJson(stepsOf(before.owner)) !== canonicalJson(stepsNow(job)),
  );
  for (const chunk of chunks(changed)) {
    const stepsBefore = new Map(chunk.map(({ job, before }) => [job, stepsOf(before?.owner)]));
    const rest = sql`WHERE closed_at IS NULL AND ${ownedJobSql} IN (${[...stepsBefore.keys()]})`;
    for (const incident of await incidents.lockFound(rest)) {
      renumberSteps(incident, stepsBefore.get(ownedJobOf(incident)) ?? [], stepsNow(ownedJobOf(incident)));
      incident.dueAt = transaction.now;
    }
  }
  await incidents.save();
}

export const trackIncidents: Listener = async ({ runs, suspended, defined, deleted }, context) => {
  const { transaction, jobs } = context;
  await closeIncidentsOf(transaction, deleted);
  await followNewSteps(context, defined);
  const suspensions = suspended.map((each): HealthEvent => ({ ...each, kind: 'suspended' }));
  const { now } = transaction;
  const ofRuns = runs.flatMap((run) => [slowEventOf(jobs.of(run), run, now), healthEventOf(run, now)].flat());
  await recordHealthEvents([...ofRuns, ...suspensions], context);
};
