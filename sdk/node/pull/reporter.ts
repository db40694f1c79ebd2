import type { ClaimedRun, Stop } from '../../../schemas/attempts.js';
import { Refusal } from '../../../schemas/errors.js';
import { checkSize } from '../../../schemas/json.js';
import { limits } from '../../../schemas/limits.js';
import type { Logger } from '../../../shared/base/logging/logger.js';
import { Loop } from '../../../shared/base/loops/loop.js';
import { OutcomeLog } from '../../../shared/core/worker/outcome-log.js';
import { weighedChunks } from '../../../shared/platform/store/sql.js';
import type { Api } from '../api.js';
import { HeldAttempt } from './held-attempt.js';
import { attemptId, type Entries } from './messages.js';
import { StartPermits } from './start-permits.js';

/** With the item that fills it, a request stays under the 1 MiB that proxies allow by default. */
const requestBounds = { maxWeight: 300_000, maxItems: limits.attemptsPerRequest };
const mostGathered = 500;
const mostUnsent = 2000;
const timeToFinish = 60_000;

const causes: Record<Stop['reason'], string> = {
  cancelled: 'The run was cancelled',
  timeout: 'The attempt timed out',
  lost: 'The run has passed out of this attempt',
};

/** Sends in requests of a safe size. One that is refused for its content is halved, until the attempt at fault stands alone. */
async function sendAll(
  attempts: HeldAttempt[],
  send: (attempts: HeldAttempt[]) => Promise<void>,
  onRefusal: (attempt: HeldAttempt, refusal: Refusal) => void,
  maxItems: number = requestBounds.maxItems,
): Promise<void> {
  for (const chunk of weighedChunks(attempts, ({ bytes }) => bytes, { ...requestBounds, maxItems })) {
    try {
      await send(chunk);
    } catch (error) {
      if (!(error instanceof Refusal) || !['invalid', 'too-large'].includes(error.code)) throw error;
      if (chunk.length > 1) await sendAll(chunk, send, onRefusal, Math.ceil(chunk.length / 2));
      else onRefusal(chunk[0] as HeldAttempt, error);
    }
  }
}

/** Sends the heartbeats and results of a worker's attempts, each kind by itself, through any outage. */
export class Reporter {
  private readonly held = new Map<string, HeldAttempt>();
  private readonly ended = new Set<HeldAttempt>();
  private readonly outcomeLog: OutcomeLog;
  private readonly loops: Record<'heartbeats' | 'watchdog' | 'results', Loop>;
  /** The server's, as of the latest claim. */
  private lease = Number.POSITIVE_INFINITY;
  private hasHeartbeatFailed = false;
  private resultsPerTry = Number.POSITIVE_INFINITY;
  private onAllSent: (() => void) | undefined;

  constructor(
    private readonly api: Api,
    private readonly log: Logger,
    private readonly worker: string,
    private readonly onAbort: (id: string, cause: string) => void,
  ) {
    this.outcomeLog = new OutcomeLog(log);
    this.loops = {
      heartbeats: new Loop('Sending heartbeats', log, () => this.sendHeartbeats()).start(),
      // Apart from the heartbeats, which may be waiting for a server that does not answer.
      watchdog: new Loop('Watching leases', log, async () => this.abortLapsing()).start(),
      results: new Loop('Sending results', log, () => this.sendResults()).start(),
    };
  }

  get isBehind(): boolean {
    return this.ended.size > mostUnsent;
  }

  private get interval(): number {
    return Math.min(this.lease / 6, 1000);
  }

  hold(runs: ClaimedRun[], leasedAt: number, onEnd: () => void): StartPermits {
    const permits = StartPermits.forRuns(runs.length);
    for (const [index, { runId, attempt, job, traceparent, leaseMs, gatherMs = 0 }] of runs.entries()) {
      const run = { runId, attempt, job, traceparent, leaseMs };
      this.held.set(attemptId(run), new HeldAttempt(run, leasedAt, leasedAt + gatherMs, onEnd, { permits, index }));
      this.lease = leaseMs;
    }
    this.loops.heartbeats.wake(this.interval);
    this.loops.watchdog.wake(this.interval);
    return permits;
  }

  add(id: string, entries: Entries): void {
    const attempt = this.held.get(id);
    if (!attempt?.ending) attempt?.add(entries);
  }

  end(id: string, json: string): void {
    const attempt = this.held.get(id) as HeldAttempt;
    attempt.end(json);
    this.ended.add(attempt);
    this.loops.results.wake(this.timeToGather([attempt]));
  }

  /** Resolves when every result is sent, or after `patience` milliseconds. */
  async close(patience: number): Promise<void> {
    await new Promise<void>((resolve) => {
      this.onAllSent = resolve;
      this.loops.results.wake();
      setTimeout(resolve, Math.min(patience, 2 ** 31 - 1));
    });
    this.outcomeLog.flush();
    if (this.ended.size > 0)
      this.log.error({ count: this.ended.size }, 'Some results could not be sent, so their outcomes will be unknown');
  }

  private post<Answer>(call: string, body: object, patience: number): Promise<Answer> {
    const request = { body: { worker: this.worker, ...body }, signal: AbortSignal.timeout(Math.ceil(patience)) };
    return this.api.request('POST', `/attempts/${call}`, request);
  }

  private async sendHeartbeats(): Promise<number> {
    const askedAt = performance.now();
    // The entries may be why the last one failed, and they must never cost a lease.
    const withEntries = !this.hasHeartbeatFailed;
    const send = async (attempts: HeldAttempt[]): Promise<void> => {
      // Those of an attempt that has ended go with its result.
      const reports = attempts.map((each) => (withEntries && !each.ending ? each.report() : undefined));
      const named = attempts.map(
        ({ run: { runId, attempt } }, index) => reports[index]?.heartbeat ?? { runId, attempt },
      );
      const { stop } = await this.post<{ stop: Stop[] }>('heartbeat', { attempts: named }, this.lease / 3);
      for (const each of stop) this.stop(each);
      for (const attempt of attempts) attempt.renew(askedAt);
      for (const report of reports) report?.confirm();
    };
    const due = [...this.held.values()].filter(({ renewedAt }) => askedAt - renewedAt >= this.interval / 2);
    this.hasHeartbeatFailed = true;
    await sendAll(due, send, (attempt, refusal) => this.dropEntries(attempt, refusal));
    this.hasHeartbeatFailed = false;
    return this.held.size > 0 ? askedAt + this.interval - performance.now() : Number.POSITIVE_INFINITY;
  }

  private stop({ reason, ...which }: Stop): void {
    const id = attemptId(which);
    const attempt = this.held.get(id);
    if (attempt && reason === 'cancelled') attempt.isCancelled = true;
    this.abort(id, causes[reason] ?? causes.lost);
  }

  private abort(id: string, cause: string): void {
    this.held.get(id)?.forbidStart();
    this.onAbort(id, cause);
  }

  private abortLapsing(): number {
    const now = performance.now();
    for (const [id, { lapsesAt, ending }] of this.held) {
      if (!ending && now > lapsesAt) this.abort(id, 'The worker could not renew its lease');
    }
    return this.held.size > 0 ? this.lease / 20 : Number.POSITIVE_INFINITY;
  }

  private async sendResults(): Promise<number> {
    const send = async (attempts: HeldAttempt[]): Promise<void> => {
      // A server may hang up on a body that is too large, which would pass for an outage.
      for (const { bytes } of attempts) checkSize(bytes, limits.batchBytes);
      const results = attempts.map((each) => Object.assign(each.report().heartbeat, each.ending));
      const answer = await this.post<{ results: { accepted: boolean }[] }>('finish', { results }, timeToFinish).catch(
        (error: unknown) => {
          this.sendLast(attempts);
          throw error;
        },
      );
      for (const [index, attempt] of attempts.entries()) this.settle(attempt, answer.results[index]?.accepted === true);
    };
    const due = [...this.ended].slice(0, this.resultsPerTry);
    await sendAll(due, send, (attempt, refusal) => this.replaceResult(attempt, refusal));
    this.resultsPerTry = Number.POSITIVE_INFINITY;
    if (this.ended.size > 0) return this.timeToGather([...this.ended]);
    this.onAllSent?.();
    return Number.POSITIVE_INFINITY;
  }

  private timeToGather(attempts: HeldAttempt[]): number {
    if (this.ended.size >= mostGathered) return 0;
    return Math.min(...attempts.map(({ gatherUntil }) => gatherUntil)) - performance.now();
  }

  /** One of them may be why their request failed, and it must hold up no other. */
  private sendLast(attempts: HeldAttempt[]): void {
    for (const attempt of attempts) if (this.ended.delete(attempt)) this.ended.add(attempt);
    this.resultsPerTry = Math.ceil(attempts.length / 2);
  }

  private settle(attempt: HeldAttempt, isAccepted: boolean): void {
    const { run, ending } = attempt;
    this.held.delete(attemptId(run));
    this.ended.delete(attempt);
    if (isAccepted && !ending?.error) return;
    const about = { job: run.job, runId: Number(run.runId), attempt: run.attempt, traceparent: run.traceparent };
    const outcome = { kind: 'failed', error: String(ending?.error) } as const;
    if (attempt.isCancelled) this.log.info(about, 'A run was cancelled');
    else this.outcomeLog.note({ ...about, outcome }, isAccepted);
  }

  private dropEntries(attempt: HeldAttempt, { message }: Refusal): void {
    this.log.warn({ job: attempt.run.job, runId: attempt.run.runId, cause: message }, 'Some log lines were refused');
    attempt.dropEntries();
  }

  /** Each refusal leaves less to send. */
  private replaceResult(attempt: HeldAttempt, refusal: Refusal): void {
    const error = `The handler finished, but its result was refused: ${refusal.message}`;
    if (attempt.hasEntries) this.dropEntries(attempt, refusal);
    else if (attempt.bytes > 0)
      Object.assign(attempt, { bytes: 0, ending: { outcome: 'failed', error, permanent: true } });
    else this.settle(attempt, false);
  }
}
