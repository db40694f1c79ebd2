import { deliveryJobOf } from '../../schemas/delivery.js';
import { channelsNamedBy, type Job, type JobSettings, poolOf } from '../../schemas/job.js';
import type { WorkerInfo } from '../../schemas/messages.js';
import type { Language } from '../../schemas/report.js';
import { toIso, toIsoOrNull } from '../../schemas/time.js';
import { isClock } from '../../schemas/trigger.js';
import { Calendars } from '../calendars/calendars.js';
import { candidatesAmong, type MemberRow, readMembers, whyNoMember } from '../pools/members.js';
import { liveWorkers, missingWorker } from '../roster/roster.js';
import { sql } from '../store/sql.js';
import type { Database } from '../store/store.js';
import { calendarWarning, describeTrigger, triggerWarnings } from './describe-trigger.js';
import { type JobRow, settingsOf } from './job-row.js';

// Long enough to add next year's holidays before they are needed.
const calendarLookAhead = 30 * 86_400_000;

/** Shows jobs to users, with the warnings that hold for each now. */
export class JobPresenter {
  private workers: WorkerInfo[] | undefined;
  private readonly isChannelMissing = new Map<string, boolean>();
  private readonly pools = new Map<string, MemberRow[]>();

  constructor(
    private readonly database: Database,
    private readonly now: number,
    private readonly calendars: Calendars = new Calendars(database),
  ) {}

  async present(job: JobRow, language?: Language): Promise<Job> {
    const settings = settingsOf(job);
    return {
      ...settings,
      stopped: job.state === 'stopped',
      state: job.state === 'deleted' ? 'stopped' : job.state,
      version: job.version,
      description: describeTrigger(settings.trigger, language),
      nextFireAt: toIsoOrNull(await this.nextFireAt(job)),
      lastFiredAt: toIsoOrNull(job.lastFiredAt),
      createdAt: toIso(job.createdAt),
      updatedAt: toIso(job.updatedAt),
      warnings: await this.warnings(job),
    };
  }

  /** The gravest come first, since a list shows only one. */
  async warnings(job: JobRow): Promise<string[]> {
    const settings = settingsOf(job);
    const { trigger = {} } = settings;
    this.workers ??= await liveWorkers(this.database);
    const ahead = [job.nextSlot ?? this.now, this.now + calendarLookAhead];
    const warnings = [
      job.state === 'suspended' && job.stateNote,
      missingWorker(this.workers, settings),
      await this.emptyPool(settings),
      (await this.neverFires(job)) && triggerWarnings.neverFires,
      calendarWarning(trigger, await this.calendars.find(trigger.calendar), ahead),
      trigger.event && !trigger.event.key && triggerWarnings.noEventKey,
      ...(await this.missingJobs(trigger.after?.jobs ?? [])).map(
        (key) => `It waits for the job "${key}", which does not exist.`,
      ),
      ...(await this.missingChannels(channelsNamedBy(settings))).map(
        (name) => `It names the channel "${name}", which does not exist.`,
      ),
      job.zoneAssumed && triggerWarnings.zoneAssumed,
    ];
    return warnings.filter((warning) => typeof warning === 'string');
  }

  private async emptyPool(settings: JobSettings): Promise<string | undefined> {
    const pool = poolOf(settings);
    if (!pool) return undefined;
    const members = this.pools.get(pool) ?? (await readMembers(this.database, [pool])).get(pool) ?? [];
    this.pools.set(pool, members);
    return candidatesAmong(members, settings.handler, this.now).length > 0
      ? undefined
      : `${whyNoMember(pool, members, settings.handler)}.`;
  }

  private async nextFireAt({ job, state, nextFireAt, postponedSlot, postponedTo }: JobRow): Promise<number | null> {
    if (state !== 'active' || postponedTo === null || postponedTo <= this.now) return nextFireAt;
    const shards = await this.database.rows<{ state: string }>(
      sql`SELECT state FROM belfry_runs WHERE run_key = ${toIso(Number(postponedSlot))} AND job = ${job} AND source = 'slot'`,
    );
    // With none, it is postponed by this very transaction.
    const wasCancelled = shards.length > 0 && shards.every((shard) => shard.state !== 'scheduled');
    return wasCancelled ? nextFireAt : Math.min(postponedTo, nextFireAt ?? postponedTo);
  }

  /** A schedule that has run its course is no fault; one that gave nothing since it was set is. */
  private async neverFires(job: JobRow): Promise<boolean> {
    const idle = job.state === 'active' && job.nextFireAt === null && job.openSlot === null;
    const gaveNothing = isClock(settingsOf(job).trigger) && (job.lastFiredAt ?? 0) < job.updatedAt;
    return idle && gaveNothing && (await this.nextFireAt(job)) === null;
  }

  private async missingChannels(names: string[]): Promise<string[]> {
    for (const name of names.filter((each) => !this.isChannelMissing.has(each))) {
      this.isChannelMissing.set(name, (await this.missingJobs([deliveryJobOf(name)])).length > 0);
    }
    return names.filter((name) => this.isChannelMissing.get(name));
  }

  private async missingJobs(keys: string[]): Promise<string[]> {
    if (keys.length === 0) return [];
    const found = await this.database.rows<{ job: string }>(
      sql`SELECT job FROM belfry_jobs WHERE job IN (${keys}) AND state <> 'deleted'`,
    );
    return keys.filter((key) => !found.some(({ job }) => job === key));
  }
}
