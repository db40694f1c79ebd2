import { commandsSubject, isCondition } from '../../../schemas/alert.js';
import type { Addressee, Channel } from '../../../schemas/channel.js';
import type { JobSettings } from '../../../schemas/job.js';
import { canonicalJson } from '../../../schemas/json.js';
import { mostMentions } from '../../../schemas/recipients.js';
import { jobsTable, settingsOf } from '../../core/jobs/job-row.js';
import { inHeadUnit } from '../../core/runs/isolate.js';
import type { UnitOfWork } from '../../core/runs/unit-of-work.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { sql } from '../../platform/store/sql.js';
import { TrackedRows } from '../../platform/store/tracked-rows.js';
import { channelOf, readChannelJobs } from '../channels/channels.js';
import { addressed, createDelivery } from '../channels/send.js';
import { gatherTime, type Incident, incidentsTable, isOngoing, nextStep } from './incident.js';
import { judgeRecovery } from './recovery.js';
import { addresseesOf } from './route.js';
import { type Notice, noticeMessage, summaryMessage } from './wording.js';

const incidentsPerPass = 5000;
/** A channel gets at most this many rounds a minute, each of at most this many messages or else one summary. */
const roundsPerMinute = 6;
const mostSentSingly = 3;
const recheckAfter = 5000;
const pauseAfterFault = 60_000;

async function lockChannels({ jobs, transaction }: UnitOfWork): Promise<Map<string, Channel>> {
  const keys = (await readChannelJobs(transaction)).map(({ job }) => job);
  await jobs.lockForRuns(keys);
  const channels = keys.flatMap((key) => jobs.existing(key) ?? []).map((job) => channelOf(settingsOf(job)));
  return new Map(channels.map((channel) => [channel.name, channel]));
}

/** Takes along what would be due in a moment, so that jobs which fail or recover together share a message. */
async function lockDue({ transaction, now }: UnitOfWork, limit: number): Promise<Incident[]> {
  const found = await transaction.rows<{ subject: string }>(
    sql`SELECT subject FROM belfry_incidents WHERE due_at <= ${now + gatherTime} ORDER BY due_at LIMIT ${limit}`,
  );
  const lock = transaction.dialect.lock('update');
  const locked = await incidentsTable.selectByKeys(
    transaction,
    found.map(({ subject }) => subject),
    { lock },
  );
  return locked.filter(({ dueAt }) => dueAt !== null && dueAt <= now + gatherTime);
}

/** The channels that have had their rounds for now, and until when. */
async function readBusyChannels({ transaction, now }: UnitOfWork): Promise<Map<string | undefined, number>> {
  const busy = await transaction.rows<{ channel: string; first: number }>(
    sql`SELECT told_to AS channel, MIN(told_at) AS first FROM belfry_incidents WHERE told_at > ${now - 60_000}
        GROUP BY told_to HAVING COUNT(DISTINCT told_at) >= ${roundsPerMinute}`,
  );
  return new Map(busy.map(({ channel, first }) => [channel, first + 60_000]));
}

/** Returns the notice that is due now, if any. Otherwise sets when to check the incident again. */
async function noticePurposeOf(
  { transaction, now }: UnitOfWork,
  incident: Incident,
  isSuspended: boolean,
): Promise<Notice['purpose'] | undefined> {
  const step = nextStep(incident);
  incident.dueAt = step?.at ?? null;
  if (step?.action === 'alert') return incident.escalation === 'due' ? 'escalation' : 'alert';
  if (!step || step.at > now + gatherTime) return undefined;
  if (step.action === 'remind') {
    // A run that is still late is noted again and again.
    const since = incident.kind === 'late' && incident.recoveredAt === null ? now - 60_000 : Number(incident.toldAt);
    if (incident.troubledAt > since || isSuspended || isOngoing(incident)) return 'reminder';
    incident.dueAt = null;
  } else if (step.action === 'recover') {
    const recovery = isSuspended ? 'false' : await judgeRecovery(transaction, incident);
    if (recovery === 'real') return 'recovery';
    if (recovery === 'false') Object.assign(incident, { recoveredAt: null, recoveredBy: null });
    incident.dueAt = recovery === 'false' ? (nextStep(incident)?.at ?? null) : now + recheckAfter;
  }
  return undefined;
}

function markNotified({ incident, purpose }: Notice, channel: string | undefined, now: number): void {
  Object.assign(incident, { toldAt: now, toldTo: channel ?? null, hasNews: false });
  if (purpose === 'reminder') incident.reminders++;
  if (purpose === 'escalation') incident.escalation = 'done';
  if (purpose === 'recovery') incident.closedAt = now;
  incident.dueAt = nextStep(incident)?.at ?? null;
}

function reportNoChannel({ runtime, transaction }: UnitOfWork, { subject, kind, cause }: Incident): void {
  transaction.afterCommit(() => {
    runtime.log.warn(
      { job: subject, kind, cause },
      'An alert has no channel; set owner.channel or BELFRY_ALERT_CHANNEL',
    );
    runtime.metrics.failedAlerts.inc();
  });
}

/** Notices, each with the people whom it mentions. */
type Mentioning = Map<Notice, Addressee['mention']>;

async function sendNotices(unit: UnitOfWork, channel: Channel, { to }: Addressee, notices: Mentioning): Promise<void> {
  const { publicUrl } = unit.runtime.settings;
  const everyone = [...new Set([...notices.values()].flatMap((mention) => mention ?? []))].slice(0, mostMentions);
  const messages =
    notices.size > mostSentSingly
      ? [{ message: summaryMessage([...notices.keys()], publicUrl), mention: everyone }]
      : [...notices].map(([notice, mention]) => ({ message: noticeMessage(notice, publicUrl), mention }));
  for (const { message, mention } of messages) {
    for (const delivery of addressed(channel, { to, mention }))
      await createDelivery(unit, channel.name, 'alert', { ...delivery, message });
  }
}

async function raiseDue(unit: UnitOfWork, channels: Map<string, Channel>, due: Incident[]): Promise<void> {
  const { transaction, now, runtime } = unit;
  const busyUntil = await readBusyChannels(unit);
  const rows = await jobsTable.selectByKeys(
    transaction,
    due.flatMap(({ job, sender }) => [job, sender ?? job]),
  );
  const jobs = new Map(rows.filter(({ state }) => state !== 'deleted').map((job) => [job.job, job]));
  const tracked = new TrackedRows(incidentsTable, transaction);
  const forgotten: string[] = [];
  const byAddressee = new Map<string, { addressee: Addressee; notices: Mentioning }>();
  for (const incident of due) {
    const job = jobs.get(incident.job);
    if ((!job && incident.job !== commandsSubject) || incident.closedAt !== null) {
      forgotten.push(incident.subject);
      continue;
    }
    const isSuspended = job?.state === 'suspended' && !isCondition(incident.kind);
    const purpose = await noticePurposeOf(unit, tracked.adopt(incident), isSuspended);
    if (!purpose) continue;
    const owned = jobs.get(incident.sender ?? '') ?? job;
    const { name: jobName, owner }: Partial<JobSettings> = owned ? settingsOf(owned) : {};
    const addressees = addresseesOf(incident, owner, { channels, alertChannel: runtime.settings.alertChannel });
    const channel = addressees[0]?.channel;
    incident.dueAt = busyUntil.get(channel) ?? null;
    if (incident.dueAt !== null) continue;
    const notice = { purpose, incident, jobName, ownerName: owner?.name };
    markNotified(notice, channel, now);
    if (!channel && purpose !== 'recovery') reportNoChannel(unit, incident);
    for (const addressee of addressees) {
      // A chat has the same readers whoever is mentioned.
      const readers = channels.get(addressee.channel)?.type === 'mail' ? addressee.to : undefined;
      const name = canonicalJson([addressee.channel, readers ?? null]);
      if (!byAddressee.has(name)) byAddressee.set(name, { addressee, notices: new Map() });
      const { notices } = byAddressee.get(name) as { notices: Mentioning };
      // An owner may escalate to other people in the same chat.
      const mention = [...new Set([...(notices.get(notice) ?? []), ...(addressee.mention ?? [])])];
      notices.set(notice, mention.slice(0, mostMentions));
    }
  }
  for (const { addressee, notices } of byAddressee.values()) {
    await sendNotices(unit, channels.get(addressee.channel) as Channel, addressee, notices);
  }
  await tracked.save();
  await incidentsTable.delete(transaction, forgotten);
}

/** Alerts the owners of the incidents that are due. Each message commits with the record that it was sent. */
export async function raiseAlerts(runtime: Runtime): Promise<void> {
  const { store } = runtime;
  const [first] = await store.rows<{ dueAt: number | null }>(sql`SELECT MIN(due_at) AS dueAt FROM belfry_incidents`);
  const now = await store.now();
  if (!first?.dueAt || first.dueAt > now) return;
  let channels = new Map<string, Channel>();
  await inHeadUnit(runtime, {
    limit: incidentsPerPass,
    lock: async (unit, limit) => {
      channels = await lockChannels(unit);
      return lockDue(unit, limit);
    },
    work: (unit, due) => raiseDue(unit, channels, due),
    onFault: ({ subject }, fault) => {
      runtime.log.error({ err: fault, job: subject }, 'An alert could not be made');
      runtime.metrics.failedAlerts.inc();
      return incidentsTable.update(store, [{ subject, dueAt: now + pauseAfterFault }]);
    },
  });
}
