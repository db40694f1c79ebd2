import { toIso, toMillis } from '../../../schemas/time.js';
import type { Trigger } from '../../../schemas/trigger.js';
import type { Calendar } from '../../base/schedule/calendar.js';
import { DAY } from '../../base/schedule/days.js';
import { lastSlotUpTo, type Schedule } from '../../base/schedule/schedule.js';
import { scheduleOf } from '../../core/jobs/plan.js';
import type { FetchedSource } from './feeds/item.js';
import { shortHash } from './normalise.js';
import type { DigestParams } from './params.js';

/** How far before and after the planned time a story may be dated, in milliseconds. */
export interface Window {
  before: number;
  after: number;
}

/** A story may reach its feed well after its date, so each edition looks again at this much of the last one's time. */
export const lateArrival: number = DAY;

const longestGap = 31 * DAY;

/** A gap mark tells the next edition that a source failed, and since when its stories are unread. */
export function isGapMark(mark: string): boolean {
  return mark.startsWith('gap,');
}

/** By default a window reaches back to `since`, and at least a day. A date somewhat ahead is usually a mistake about a zone. */
export class Windows {
  private readonly usual: Window;
  private readonly afterGap = new Map<string, Window>();

  /** `marks` are those of the last edition. */
  constructor(
    { freshFor }: Pick<DigestParams, 'freshFor'>,
    private readonly plannedAt: number,
    since: number,
    marks: string[] = [],
  ) {
    const given = freshFor ? toMillis(freshFor) : undefined;
    this.usual = { before: given ?? Math.max(plannedAt - since, DAY), after: given ?? DAY };
    for (const mark of freshFor ? [] : marks.filter(isGapMark)) {
      const [, address = '', start] = mark.split(',');
      const before = Math.max(Math.min(plannedAt - Number(start), longestGap), this.usual.before);
      this.afterGap.set(address, { before, after: DAY });
    }
  }

  /** How long ago a story may have been sent that is still in a window: ahead of its date, which may last a day. */
  get reach(): number {
    return Math.max(...[this.usual, ...this.afterGap.values()].map(({ before, after }) => before + after + DAY));
  }

  of({ where, list }: FetchedSource): Window {
    return this.afterGap.get(shortHash(where)) ?? this.afterGap.get(shortHash(list)) ?? this.usual;
  }

  gapMarks(fetched: FetchedSource[]): string[] {
    const failed = fetched.filter(({ error }) => error);
    return failed.map((source) => ['gap', shortHash(source.where), this.plannedAt - this.of(source).before].join());
  }
}

function slotUpTo(schedule: Schedule, limit: number): number | undefined {
  const first = schedule.next(-Infinity);
  return first === null || first > limit ? undefined : lastSlotUpTo(schedule, first, limit);
}

/**
 * Where a job's first edition starts: at the slot that would have come before its first one. `createdAt` may be well
 * before `plannedAt`, if slots have failed or had nothing to send. A run between two slots covers as much as the first did.
 */
export function firstEditionSince(
  trigger: Trigger | undefined,
  calendar: Calendar | undefined,
  { createdAt, plannedAt }: { createdAt: number; plannedAt: number },
): number {
  const startAt = trigger?.startAt ? Date.parse(trigger.startAt) : createdAt;
  const start = Math.min(Math.max(createdAt, startAt), plannedAt);
  const period = trigger?.every ?? trigger?.fixedDelay;
  if (period) return start - toMillis(period);
  if (!trigger?.cron) return start;
  // Two years or more, in whole rounds of `weekInterval` so that the same weeks count.
  const round = (trigger.weekInterval ?? 1) * 7 * DAY;
  const earlier = startAt - Math.ceil((Math.max(startAt - start, 0) + 740 * DAY) / round) * round;
  const unbounded = { ...trigger, calendar: calendar?.name, startAt: toIso(earlier), endAt: undefined };
  const schedule = scheduleOf(unbounded, null, calendar);
  const first = Math.min(schedule.next(start - 1) ?? plannedAt, plannedAt);
  const latest = slotUpTo(schedule, first) ?? first;
  const previous = slotUpTo(schedule, latest - 1) ?? latest;
  return Math.min(latest, first - (latest - previous));
}
