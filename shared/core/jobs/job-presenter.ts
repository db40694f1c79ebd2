import { deliveryJobOf } from '../../../schemas/delivery.js';
import { alertChannelsOf, type Job, type JobSettings, poolOf } from '../../../schemas/job.js';
import type { WorkerInfo } from '../../../schemas/messages.js';
import type { Language } from '../../../schemas/report.js';
import { toIso, toIsoOrNull } from '../../../schemas/time.js';
import { isClock } from '../../../schemas/trigger.js';
import { destinationWarnings } from '../../features/channels/destinations.js';
import { candidatesAmong, type MemberRow, readMembers, whyNoMember } from '../../features/pools/members.js';
import type { Database } from '../../platform/store/store.js';
import { liveWorkers, missingWorker } from '../handlers/worker-registry.js';
import { calendarEnding } from './calendar-ending.js';
import { Calendars } from './calendars.js';
import { calendarWarning, describeTrigger, triggerWarnings } from './describe-trigger.js';
import { type JobRow, settingsOf } from './job-row.js';
import { JoinChecker } from './join-checker.js';
import { readPostponement } from './postponement.js';
import { findJob } from './read-jobs.js';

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
    // Not kept, since a batch of commands may change a parent between two looks.
    const joins = new JoinChecker(this.database, this.calendars);
    const calendar = await this.calendars.find(trigger.calendar);
    const warnings = [
      job.state === 'suspended' && job.stateNote,
      missingWorker(this.workers, settings),
      await this.emptyPool(settings),
      (await this.neverFires(job)) && triggerWarnings.neverFires,
      await joins.neverMeet(job, this.now),
      calendarEnding(job, calendar, this.now) ?? calendarWarning(trigger, calendar, [job.nextSlot ?? this.now]),
      (await readPostponement(this.database, job, this.now)).warning,
      trigger.event && !trigger.event.key && triggerWarnings.noEventKey,
      ...(await joins.missingParents(job)).map(({ warning }) => warning),
      ...(await destinationWarnings(this.database, settings)),
      ...(await this.missingChannels(alertChannelsOf(settings))).map(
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

  private async nextFireAt(job: JobRow): Promise<number | null> {
    const { dueAt } = await readPostponement(this.database, job, this.now);
    return job.state !== 'active' || dueAt === null ? job.nextFireAt : Math.min(dueAt, job.nextFireAt ?? dueAt);
  }

  /** A schedule that has run its course is no fault; one that gave nothing since it was set is. */
  private async neverFires(job: JobRow): Promise<boolean> {
    const idle = job.state === 'active' && job.nextFireAt === null && job.openSlot === null;
    const gaveNothing = isClock(settingsOf(job).trigger) && (job.lastFiredAt ?? 0) < job.updatedAt;
    return idle && gaveNothing && (await this.nextFireAt(job)) === null;
  }

  private async missingChannels(names: string[]): Promise<string[]> {
    for (const name of names.filter((each) => !this.isChannelMissing.has(each))) {
      const job = await findJob(this.database, deliveryJobOf(name));
      this.isChannelMissing.set(name, !job || job.state === 'deleted');
    }
    return names.filter((name) => this.isChannelMissing.get(name));
  }
}
