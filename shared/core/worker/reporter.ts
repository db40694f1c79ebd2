import { Loop } from '../../base/loops/loop.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { type AttemptReport, storeReports } from '../runs/attempt-report.js';
import type { Attempt } from './attempt.js';
import { OutcomeLog } from './outcome-log.js';

const reportsPerBatch = 500;
const logDelay = 250;
/** A batch of several outcomes means that more are on their way. They are given this long to fill the next. */
const gatheringTime = 200;

interface Pending {
  report: AttemptReport;
  stored?(): void;
}

/** Stores outcomes and log lines in batches, and keeps trying for as long as the database is away. */
export class Reporter {
  private readonly pending: Pending[] = [];
  private readonly withEntries = new Set<Attempt>();
  private readonly loop: Loop;
  private readonly outcomeLog: OutcomeLog;
  private gatherUntil = 0;

  constructor(private readonly runtime: Runtime) {
    this.outcomeLog = new OutcomeLog(runtime.log);
    this.loop = new Loop('Storing outcomes', runtime.log, () => this.storeBatch()).start();
  }

  get backlog(): number {
    return this.pending.length;
  }

  /** Resolves once the report is stored, or refused as stale. It is urgent if another run may be waiting for its turn. */
  submit(report: AttemptReport, isUrgent: boolean): Promise<void> {
    if (isUrgent || this.pending.length + 1 >= reportsPerBatch) this.gatherUntil = 0;
    this.loop.wake(this.gatherUntil - performance.now());
    return new Promise((stored) => this.pending.push({ report, stored }));
  }

  noteEntry(attempt: Attempt): void {
    this.withEntries.add(attempt);
    this.loop.wake(logDelay);
  }

  async stop(): Promise<void> {
    await this.loop.stop();
    await this.storeBatch().catch(() => {});
    this.outcomeLog.flush();
  }

  private async storeBatch(): Promise<number> {
    // During an outage lines stay in their journals, which are bounded.
    if (this.pending.length < reportsPerBatch) this.collectEntries();
    const batch = this.pending.slice(0, reportsPerBatch);
    if (batch.length === 0) return Number.POSITIVE_INFINITY;
    this.gatherUntil = batch.length < 2 ? 0 : performance.now() + gatheringTime;
    const accepted = await storeReports(
      this.runtime,
      batch.map(({ report }) => report),
    );
    this.pending.splice(0, batch.length);
    for (const [index, { report, stored }] of batch.entries()) {
      this.outcomeLog.note(report, accepted[index] === true);
      stored?.();
    }
    if (this.pending.length === 0) return logDelay;
    return this.pending.length < reportsPerBatch ? this.gatherUntil - performance.now() : 0;
  }

  private collectEntries(): void {
    for (const attempt of this.withEntries) {
      const report = attempt.report();
      if (report.lines?.length || report.progress !== undefined || report.rateMove) this.pending.push({ report });
    }
    this.withEntries.clear();
  }
}
