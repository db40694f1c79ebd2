import { descriptorOf } from '../../handlers/registry.js';
import type { Limit, LimitOf } from '../../jobs/flow.js';
import { flowOf, forKey, isKeyed } from '../../jobs/flow.js';
import type { JobRow } from '../../jobs/job-row.js';
import { settingsOf } from '../../jobs/job-row.js';
import type { Allowance } from '../queue/front.js';
import type { Head } from '../queue/heads.js';
import { flowKeyIn, isParentLane } from '../queue/lanes.js';
import type { RunRow } from '../run-row.js';
import type { UnitOfWork } from '../unit-of-work.js';
import { asOfJob } from './breaker.js';
import type { LimitState } from './limit-set.js';
import { insertBatch } from './place-batches.js';
import type { Place } from './places.js';
import { countPlaces, insertPlaces } from './places.js';
import { rateOpensAt, roomInRate, spend } from './rate-log.js';

/** A lane that waits for a place is woken when one is freed. It is looked at this often all the same. */
const recheckAfter = 5000;
/** How much longer a lane waits, so that another goes first: after its probe has failed, or for a higher priority. */
const givingWay = 300;
const mostSkipped = 100;
/** A limit is tight when it has room for only this many claims like the one in hand. */
const tightAt = 3;
/** Room for several of the largest claims. */
const ampleRoom = 2000;
const leastBatch = 10;
/** What a call is taken to need, from its claim to its target, until its worker says more. */
const usualWay = 30;
/** The same where a rate has so much room that it need not be exact. That spares most attempts a correction. */
const generousWay = 500;

/** `tight`: another run may soon wait for an attempt's place. `ample`: no limit is anywhere near holding one back. */
export type Headroom = 'tight' | 'some' | 'ample';

/** When an attempt that is claimed now counts in its rates. */
export function countsAt(job: { handler: string }, now: number, room?: Headroom): number {
  return now + (descriptorOf(job)?.callDeadline ?? (room === 'ample' ? generousWay : usualWay));
}

interface LaneLimits {
  /** Those that its runs count in, and the same with each name once. */
  all: Limit[];
  counted: Limit[];
  /** Those of them that park its own head, and not its parent's. */
  own: Limit[];
}

const noLimits: LaneLimits = { all: [], counted: [], own: [] };

/** Nothing, if the lane's runs belong elsewhere, as after a change of `by`. */
export function limitsOfLane(job: JobRow, lane: string): LaneLimits | undefined {
  const settings = settingsOf(job);
  const flow = flowOf(settings);
  if (!flow && lane === job.job) return noLimits;
  const flowKey = flowKeyIn(lane);
  const ofJob = flow?.limits.filter(({ by }) => !by) ?? [];
  if (!flowKey)
    return isKeyed(settings) === isParentLane(lane) ? { all: ofJob, counted: distinct(ofJob), own: ofJob } : undefined;
  const own = flow && forKey(flow, flowKey);
  return own && { all: [...ofJob, ...own], counted: distinct([...ofJob, ...own]), own };
}

/** A list may name one count twice, as in `[5/s, 100/m]`. */
function distinct(limits: Limit[]): Limit[] {
  return limits.length < 2 ? limits : [...new Map(limits.map((limit) => [limit.name, limit])).values()];
}

/** What one claim may take from each lane, and has taken. It locks the lanes' jobs and limits, and waits for none. */
export class ClaimAllowance implements Allowance {
  private readonly lanes = new Map<string, LaneLimits | undefined>();
  /** As the claim found it. Nothing, while another transaction holds the limit. */
  private readonly rooms = new Map<Limit, number | undefined>();
  /** Until when a limit's room is kept for a job of higher priority. */
  private readonly keptUntil = new Map<Limit, number>();
  /** These two are by the limit's name. */
  private readonly reserved = new Map<string, number>();
  private readonly started = new Map<string, number>();
  private readonly places: Place[] = [];

  constructor(private readonly unit: UnitOfWork) {}

  async read(heads: Head[]): Promise<void> {
    const { jobs, limits, transaction } = this.unit;
    // The shared lock makes a `stop` wait for this claim, or this claim see the `stop`.
    await jobs.lock(new Set(heads.map(({ job }) => job)), 'share', { skipLocked: true });
    const unread = new Map<Limit, JobRow>();
    for (const { lane, job: key } of heads) {
      const job = jobs.get(key);
      if (job) this.lanes.set(lane, limitsOfLane(job, lane));
      for (const limit of this.lanes.get(lane)?.own ?? []) unread.set(limit, job as JobRow);
    }
    if (unread.size === 0) return;
    const busy = await limits.lock(
      [...unread.keys()].map(({ name }) => name),
      { skipLocked: true },
    );
    const stateOf = ({ name }: Limit): LimitState => limits.get(name) ?? (busy.get(name) as LimitState);
    for (const [limit, job] of unread) if (limit.kind === 'breaker') asOfJob(stateOf(limit), job);
    const isFarOff = (limit: Limit): boolean =>
      limit.kind === 'concurrency' && limit.limit - Number(stateOf(limit).mostPlaces) >= ampleRoom;
    const toCount = [...unread.keys()].filter(
      (limit) => this.takesPlace(limit) && !busy.has(limit.name) && !isFarOff(limit),
    );
    const counts = await countPlaces(
      transaction,
      toCount.map(({ name }) => name),
    );
    for (const [name, count] of counts) (limits.get(name) as LimitState).mostPlaces = count;
    for (const [limit, job] of unread) {
      const first = this.firstInLine(limit);
      if (first && first.priority > settingsOf(job).priority) this.keptUntil.set(limit, first.until);
      // A closed breaker counts nothing, so it needs no lock.
      if (limit.kind === 'breaker' && !stateOf(limit).opening) this.rooms.set(limit, Number.POSITIVE_INFINITY);
      else if (!busy.has(limit.name)) this.rooms.set(limit, this.roomOf(limit));
    }
  }

  roomIn({ lane }: Head): number {
    let room = this.lanes.has(lane) ? Number.POSITIVE_INFINITY : 0;
    for (const limit of this.lanes.get(lane)?.all ?? []) {
      const isProbeTurn = limit.kind !== 'breaker' || flowKeyIn(lane) || this.probeAt(limit, lane) <= this.unit.now;
      room = Math.min(room, isProbeTurn ? (this.rooms.get(limit) ?? 0) - (this.reserved.get(limit.name) ?? 0) : 0);
    }
    return Math.max(room, 0);
  }

  reserve({ lane }: Head): void {
    for (const { name } of this.lanes.get(lane)?.counted ?? [])
      this.reserved.set(name, (this.reserved.get(name) ?? 0) + 1);
  }

  /** Each probe is another run, so that one which fails for its own reasons cannot keep the breaker open. */
  skipIn({ lane }: Head): number {
    const [first] = this.limitsOf(lane) ?? [];
    return first?.kind === 'breaker' ? (this.unit.limits.get(first.name)?.opening?.probes ?? 0) % mostSkipped : 0;
  }

  holdOn({ job, lane, servedAt }: Head): Pick<Head, 'turnAt' | 'waitsFor'> | undefined {
    const { now } = this.unit;
    // A breaker is named before the others, and a rate before a place, whose time is only a guess.
    const limit = this.lanes.get(lane)?.own.find((each) => this.opensAt(each, lane) > now);
    if (!limit) return undefined;
    const [turnAt, waitsFor] = [this.opensAt(limit, lane), limit.name];
    if (!limit.group) return { turnAt, waitsFor };
    const { priority } = settingsOf(this.unit.jobs.of({ job }));
    if (priority >= (this.firstInLine(limit)?.priority ?? priority) && !this.keptUntil.has(limit))
      (this.unit.limits.get(waitsFor) as LimitState).firstInLine = { priority, until: Math.ceil(turnAt) + givingWay };
    // The longer that a lane has waited, the sooner it comes back, so the jobs of a group take turns.
    return { turnAt: turnAt + 20 / Math.log2(2 + now - Math.min(servedAt, now)), waitsFor };
  }

  /** Nothing, if the runs of this lane belong in another. */
  limitsOf(lane: string): Limit[] | undefined {
    return this.lanes.get(lane)?.all;
  }

  /** Counts the attempts that have started from a lane. They count in its rates `at` a time. */
  async spend(lane: string, runs: RunRow[], at: number): Promise<void> {
    const { limits, transaction } = this.unit;
    const batched = new Set(this.headroomIn(lane) === 'ample' ? runs.filter(({ attempt }) => attempt === 1) : []);
    if (batched.size < leastBatch) batched.clear();
    for (const limit of this.lanes.get(lane)?.counted ?? []) {
      const { name } = limit;
      const state = limits.get(name) ?? {};
      this.started.set(name, (this.started.get(name) ?? 0) + runs.length);
      state.firstInLine = undefined;
      if (limit.kind === 'rate') spend(state, at, runs.length);
      if (state.opening)
        Object.assign(state.opening, { probes: state.opening.probes + 1, lane: flowKeyIn(lane) ? undefined : lane });
      if (!this.takesPlace(limit)) continue;
      state.mostPlaces = Number(state.mostPlaces) + runs.length;
      if (batched.size > 0)
        await insertBatch(
          transaction,
          name,
          [...batched].map(({ id }) => id),
        );
      for (const run of runs) if (!batched.has(run)) this.places.push({ runId: run.id, attempt: run.attempt, name });
    }
  }

  savePlaces(): Promise<void> {
    return insertPlaces(this.unit.transaction, this.places.splice(0));
  }

  /** For the attempts that this claim takes from a lane. */
  headroomIn(lane: string): Headroom {
    const limits = this.limitsOf(lane) ?? [];
    const roomOf = (limit: Limit): number => Number(this.rooms.get(limit));
    const isTight = (limit: Limit): boolean =>
      this.takesPlace(limit) && roomOf(limit) <= tightAt * Number(this.reserved.get(limit.name));
    // Another job of a group may have a lower number.
    const isAmple = (limit: Limit): boolean =>
      !limit.group &&
      roomOf(limit) >= ampleRoom &&
      (limit.kind !== 'rate' || limit.windows.some((window) => roomOf(limit) >= 0.9 * window.limit));
    return limits.some(isTight) ? 'tight' : limits.every(isAmple) ? 'ample' : 'some';
  }

  private takesPlace({ kind, name }: Limit): boolean {
    return kind === 'concurrency' || this.unit.limits.get(name)?.opening !== undefined;
  }

  private firstInLine({ name }: Limit): LimitState['firstInLine'] {
    const first = this.unit.limits.get(name)?.firstInLine;
    return Number(first?.until) > this.unit.now ? first : undefined;
  }

  private roomOf(limit: Limit): number {
    const { limits, now } = this.unit;
    if (this.keptUntil.has(limit)) return 0;
    if (limit.kind === 'rate') return roomInRate(limits.get(limit.name) as LimitState, limit.windows, now);
    return (limit.kind === 'breaker' ? 1 : limit.limit) - Number(limits.get(limit.name)?.mostPlaces);
  }

  private probeAt({ name }: LimitOf<'breaker'>, lane: string): number {
    const { until = 0, lane: last } = this.unit.limits.get(name)?.opening ?? {};
    return lane === last ? until + givingWay : until;
  }

  private opensAt(limit: Limit, lane: string): number {
    const { limits, now } = this.unit;
    const room = this.rooms.get(limit);
    if (room === undefined || this.keptUntil.has(limit)) return this.keptUntil.get(limit) ?? now;
    if (limit.kind === 'rate') return rateOpensAt(limits.get(limit.name) as LimitState, limit.windows, now);
    const forPlace = room > (this.started.get(limit.name) ?? 0) ? now : now + recheckAfter;
    return limit.kind === 'breaker' ? Math.max(forPlace, this.probeAt(limit, lane)) : forPlace;
  }
}
