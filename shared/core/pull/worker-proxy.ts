import { randomUUID } from 'node:crypto';
import type { AttemptResult, ClaimedRun, ClaimRequest, Heartbeat, Previous, Stop } from '../../../schemas/attempts.js';
import { refusal } from '../../../schemas/errors.js';
import { limits } from '../../../schemas/limits.js';
import type { Page } from '../../../schemas/messages.js';
import { toMillis } from '../../../schemas/time.js';
import { isPerson } from '../../../schemas/token.js';
import { Batcher } from '../../base/loops/batcher.js';
import { Loop } from '../../base/loops/loop.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import type { Transaction } from '../../platform/store/store.js';
import { forbidden } from '../access/access.js';
import { findToken } from '../access/tokens.js';
import { descriptorOf } from '../handlers/registry.js';
import { type Claim, claimQueued } from '../runs/claim.js';
import { readSpawned } from '../runs/joins/spawned.js';
import { previousSuccess } from '../runs/last-success.js';
import type { AttemptName } from '../runs/leases.js';
import type { LaneGroup } from '../runs/queue/heads.js';
import { routeOf } from '../runs/queue/lanes.js';
import { type RunRow, runsTable } from '../runs/run-row.js';
import { objectionToInput } from '../worker/attempt.js';
import { LockKeeper } from '../worker/lock-keeper.js';
import { claimsPerBatch } from '../worker/queue-server.js';
import { type Caller, idOf, lockHolder } from './caller.js';
import { closeRequest, findRequests, recordRequest } from './claim-requests.js';
import { presentClaim } from './claimed-run.js';
import { type CallersHeartbeat, type Renewal, storeHeartbeats } from './heartbeats.js';
import { type Held, withinRates } from './late-starts.js';
import { Presence } from './presence.js';
import { type Claimed, type Poll, QueueWatcher } from './queue-watcher.js';
import { RecentClaims } from './recent-claims.js';
import { type CallersResult, storeResults } from './results.js';

/** How long a queue is watched after its last poll. */
const watchedFor = 300_000;

function namesOf(claims: Claim[]): AttemptName[] {
  return claims.map(({ run }) => ({ runId: run.id, attempt: run.attempt }));
}

/**
 * Claims, renews and finishes for pull workers, through the same code as every other worker. All that matters is in the
 * database and in Redis, so each call may go to another process.
 */
export class WorkerProxy {
  private readonly watchers = new Map<string, QueueWatcher>();
  private readonly locks: LockKeeper;
  private readonly recent: RecentClaims;
  private readonly presence: Presence;
  private readonly heartbeats: Batcher<CallersHeartbeat, Renewal>;
  private readonly results: Batcher<CallersResult, boolean>;
  private readonly tidying: Loop;
  private isDraining = false;

  constructor(private readonly runtime: Runtime) {
    this.locks = new LockKeeper(runtime);
    this.recent = new RecentClaims(runtime);
    this.presence = new Presence(runtime);
    this.heartbeats = new Batcher(limits.attemptsPerRequest, (all) => storeHeartbeats(runtime, this.locks, all));
    this.results = new Batcher(limits.attemptsPerRequest, (all) => storeResults(runtime, this.locks, all));
    this.tidying = new Loop('Leaving unused queues', runtime.log, () => this.stopWatchers(watchedFor)).start();
  }

  /** `gone` aborts when the worker has hung up. */
  async claim(caller: Caller, request: ClaimRequest, gone: AbortSignal): Promise<ClaimedRun[]> {
    if (isPerson(caller.access)) throw forbidden(caller.access, '', 'cannot take runs; give the worker a token');
    const builtIn = request.handlers.find((handler) => descriptorOf({ handler }));
    if (builtIn) throw forbidden(caller.access, 'handlers', `cannot claim the built-in handler ${builtIn}`);
    const askedAt = performance.now();
    const claimed = await this.presence.during(caller, request, () => this.poll(caller, request, gone));
    const { held, leasedAt, now } = await this.handOut(caller, claimed, askedAt);
    const isFlood = held.length > 1 && held.length === Math.min(request.max, claimsPerBatch);
    const handout = { leaseMs: this.runtime.settings.lease, waitedMs: Math.floor(leasedAt - askedAt), isFlood };
    return (await this.withWholeInput(caller, held)).map((each) => presentClaim(each, handout, now));
  }

  async heartbeat(caller: Caller, attempts: Heartbeat[]): Promise<Stop[]> {
    const renewals = await this.renew(caller, attempts);
    for (const queue of new Set(renewals.flatMap(({ settings }) => settings?.queue ?? [])))
      this.presence.see(caller, queue);
    return attempts.flatMap(({ runId, attempt }, index) => {
      const reason = renewals[index]?.stop;
      return reason ? { runId, attempt, reason } : [];
    });
  }

  /** Answers, for each result, whether its attempt still had the say. */
  finish(caller: Caller, results: AttemptResult[]): Promise<boolean[]> {
    return Promise.all(
      results.map(async (result) => {
        const claim = this.recent.get(Number(result.runId), result.attempt);
        const rateMove = claim && this.recent.endInRates(claim);
        const isAccepted = await this.results.submit({ caller, result, claim, rateMove });
        if (isAccepted && claim) this.recent.drop(claim);
        return isAccepted;
      }),
    );
  }

  async previous(caller: Caller, name: AttemptName): Promise<Previous> {
    return previousSuccess(this.runtime.store, await this.requireHeld(caller, name));
  }

  async spawned(caller: Caller, name: AttemptName, cursor: number): Promise<Page<Previous>> {
    return readSpawned(this.runtime.store, await this.requireHeld(caller, name), caller.access, cursor);
  }

  /** Answers the polls that wait, and gives later ones no new runs. */
  async drain(): Promise<void> {
    this.isDraining = true;
    await this.tidying.stop();
    await this.stopWatchers(0);
  }

  /** Call it once no request is left. */
  async stop(): Promise<void> {
    await this.drain();
    await Promise.all([this.recent.stop(), this.presence.stop(), this.locks.stop()]);
  }

  private async poll(caller: Caller, request: ClaimRequest, gone: AbortSignal): Promise<Claimed> {
    const { requestId, queue, handlers, max, wait } = request;
    const id = idOf(caller, requestId);
    if (max === 0 || this.isDraining) return { earlier: await closeRequest(this.runtime.store, id) };
    const routes = new Set(handlers.map((handler) => routeOf({ queue, handler })));
    const poll = { id, caller, routes, max: Math.min(max, claimsPerBatch), wait: toMillis(wait) };
    return this.watcherOf(queue).poll(poll, gone);
  }

  /** `leasedAt` is by this process's monotonic clock, and `now` by the database's. */
  private async handOut(
    caller: Caller,
    claimed: Claimed,
    askedAt: number,
  ): Promise<{ held: Held[]; leasedAt: number; now: number }> {
    // A repeat may have come while the first request's claim was under way.
    if ('claims' in claimed && claimed.claimedAt >= askedAt)
      return { held: claimed.claims, leasedAt: claimed.claimedAt, now: Number(claimed.claims[0]?.run.startedAt) };
    const leasedAt = performance.now();
    const attempts = 'claims' in claimed ? namesOf(claimed.claims) : claimed.earlier;
    if (attempts.length === 0) return { held: [], leasedAt, now: 0 };
    // A job may have been given a built-in handler since the claim, and its params are not for a pull worker.
    const own = (await this.stillHeld(caller, attempts)).filter(({ settings }) => !descriptorOf(settings));
    const held = await withinRates(this.runtime, this.locks, own);
    return { held, leasedAt, now: await this.runtime.store.now() };
  }

  private watcherOf(queue: string): QueueWatcher {
    if (!this.watchers.has(queue)) {
      if (this.watchers.size >= limits.polledQueues)
        throw refusal('too-large', 'queue', `is one too many; workers may poll at most ${limits.polledQueues} queues`);
      this.watchers.set(queue, new QueueWatcher(this.runtime, queue, (...asked) => this.claimRuns(queue, ...asked)));
    }
    return this.watchers.get(queue) as QueueWatcher;
  }

  private async stopWatchers(unusedFor: number): Promise<number> {
    const unused = [...this.watchers].filter(([, watcher]) => watcher.unusedFor >= unusedFor);
    for (const [queue] of unused) this.watchers.delete(queue);
    await Promise.all(unused.map(([, watcher]) => watcher.stop()));
    return watchedFor / 5;
  }

  private async claimRuns(queue: string, poll: Poll, groups: LaneGroup[], room: number): Promise<Claimed | undefined> {
    const { id, caller } = poll;
    const [leaseId, claimedAt] = [randomUUID(), performance.now()];
    let earlier: AttemptName[] | undefined;
    const mayClaim = async (transaction: Transaction): Promise<boolean> => {
      // The token may have been revoked while its poll waited. The worker hears of that when it asks again.
      const isActive = !caller.access.id || (await findToken(transaction, caller.access.id))?.state === 'active';
      earlier = isActive ? (await findRequests(transaction, [id])).get(id) : [];
      return !earlier;
    };
    const record = async (transaction: Transaction, claims: Claim[]): Promise<void> => {
      if (claims.length > 0) await recordRequest(transaction, id, namesOf(claims));
    };
    const claimant = { id: lockHolder, name: caller.name, leaseId, locks: this.locks, mayClaim, record };
    const claims = await claimQueued(this.runtime, groups, room, claimant);
    if (claims.length === 0) return earlier && { earlier };
    this.recent.add(leaseId, claims, claimedAt);
    this.runtime.metrics.observeLags(
      queue,
      claims.map(({ run }) => run.lateBy ?? 0),
    );
    return { claims, claimedAt };
  }

  private renew(caller: Caller, attempts: Heartbeat[]): Promise<Renewal[]> {
    return Promise.all(attempts.map((heartbeat) => this.heartbeats.submit({ ...heartbeat, caller })));
  }

  /** Those of the attempts that the caller may go on with, each with a whole lease. */
  private async stillHeld(caller: Caller, attempts: AttemptName[]): Promise<Held[]> {
    const renewals = await this.renew(
      caller,
      attempts.map(({ runId, attempt }) => ({ runId: String(runId), attempt })),
    );
    const ids = attempts.flatMap(({ runId }, index) => (renewals[index]?.stop ? [] : runId));
    const rows = await runsTable.selectByKeys(this.runtime.store, ids, { payloads: true });
    const runs = new Map(rows.map((run) => [run.id, run]));
    return attempts.flatMap(({ runId, attempt }, index) => {
      const [run, settings] = [runs.get(runId), renewals[index]?.settings];
      return settings && run?.attempt === attempt && run.resultDeadline === null ? { run, settings } : [];
    });
  }

  private async requireHeld(caller: Caller, name: AttemptName): Promise<RunRow> {
    const [held] = await this.stillHeld(caller, [name]);
    if (held) return held.run;
    throw refusal('conflict', 'runId', 'is not a run at which this worker has that attempt running');
  }

  /** Fails the others. */
  private async withWholeInput(caller: Caller, held: Held[]): Promise<Held[]> {
    const failures = held.flatMap((each): AttemptResult | [] => {
      const [error, { id, attempt }] = [objectionToInput(each), each.run];
      return error ? { runId: String(id), attempt, outcome: 'failed', error, permanent: true } : [];
    });
    await this.finish(caller, failures);
    return held.filter((each) => !objectionToInput(each));
  }
}
