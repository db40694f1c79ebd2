import { purposeOf } from '../../../schemas/delivery.js';
import { type JobSettings, shardsAtBirth } from '../../../schemas/job.js';
import type { RunSource, RunState } from '../../../schemas/run.js';
import { type HealthEvent, healthEventOf, recordHealthEvents } from '../../features/alerts/health-events.js';
import type { OutgoingMessage } from '../../platform/bus/bus.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import type { Transaction } from '../../platform/store/store.js';
import { type JobRow, settingsOf } from '../jobs/job-row.js';
import { JobSet } from '../jobs/job-set.js';
import { lanes } from './lanes.js';
import { lifecycleMessage, triggerMessage } from './run-events.js';
import { type AttemptRow, attemptsTable, type RunRow } from './run-row.js';
import { RunSet } from './run-set.js';
import { assertTransition, isFinal } from './transitions.js';

export type NewRun = Pick<RunRow, 'scheduledFor'> &
  Partial<
    Pick<
      RunRow,
      'dueAt' | 'droppable' | 'input' | 'inputFault' | 'parentId' | 'reason' | 'setAt' | 'shards' | 'traceparent'
    >
  >;

const policyByPurpose = {
  // Better twice than never.
  alert: { priority: 1, onUnknown: 'retry' },
  // A person is waiting for the answer.
  test: { priority: 1, onUnknown: 'fail', retry: { delays: [] } },
} satisfies Record<string, Partial<JobSettings>>;

/**
 * One transaction's work on jobs and runs. Rules change locked rows as plain objects, and `flush` writes them with
 * the messages that tell of them, in a few statements however many rows there are.
 */
export class UnitOfWork {
  readonly now: number;
  readonly jobs: JobSet;
  readonly runs: RunSet;
  /** Runs that have ended, and whose consequences are still to be drawn. */
  readonly ended: RunRow[] = [];
  /** What the owners of jobs should hear of, beyond the ends of runs. */
  readonly signs: HealthEvent[] = [];
  /** How many more runs it may make. */
  room = Number.POSITIVE_INFINITY;
  private readonly offered = new Set<RunRow>();
  private readonly milestones: { run: RunRow; asItWas: RunRow }[] = [];
  private readonly attempts: AttemptRow[] = [];
  private readonly messages: OutgoingMessage[] = [];

  constructor(
    readonly runtime: Runtime,
    readonly transaction: Transaction,
  ) {
    this.now = transaction.now;
    this.jobs = new JobSet(transaction);
    this.runs = new RunSet(transaction);
  }

  /** The job's settings, as they hold for this run. */
  policyOf(run: RunRow): JobSettings {
    const settings = settingsOf(this.jobs.of(run));
    const purpose = purposeOf(run);
    return purpose ? { ...settings, ...policyByPurpose[purpose] } : settings;
  }

  /** Makes the scheduled runs of a key that is new, one for each shard. */
  create(job: JobRow, source: RunSource, runKey: string, given: NewRun): [RunRow, ...RunRow[]] {
    const first: RunRow = {
      id: 0,
      job: job.job,
      source,
      runKey,
      shard: 0,
      shards: shardsAtBirth(settingsOf(job)),
      state: 'scheduled',
      reason: null,
      lane: lanes.clock,
      laneRank: 0,
      dueAt: given.scheduledFor,
      droppable: false,
      attempt: 0,
      retries: 0,
      inDoubt: false,
      setAt: null,
      firedAt: null,
      startedAt: null,
      finishedAt: null,
      resultDeadline: null,
      heartbeatTimeout: null,
      worker: null,
      parentId: null,
      error: null,
      ...given,
    };
    this.makeRoom(first.shards);
    const group: [RunRow, ...RunRow[]] = [first];
    for (let shard = 1; shard < first.shards; shard++) group.push({ ...first, shard });
    this.runs.addGroup(first, group);
    return group;
  }

  makeRoom(runs: number): void {
    this.room -= runs;
    if (this.room < 0) throw new Error('The batch makes too many runs for one transaction');
  }

  /** Makes a run that is cancelled from birth, so that whatever brings this key later finds it taken. */
  bar(job: JobRow, source: RunSource, runKey: string, reason: string): RunRow {
    const [run] = this.create(job, source, runKey, { scheduledFor: this.now, shards: 1, reason });
    return Object.assign(run, { state: 'cancelled', finishedAt: this.now });
  }

  /** The only way in which a run changes its state. */
  move(run: RunRow, state: RunState, change: Partial<RunRow> = {}): void {
    assertTransition(run.state, state);
    const final = isFinal({ state });
    run.state = state;
    run.reason = null;
    run.lane = lanes.clock;
    run.laneRank = 0;
    run.resultDeadline = null;
    run.finishedAt = final ? this.now : null;
    if (final) run.dueAt = this.now;
    Object.assign(run, change);
    if (final) this.ended.push(run);
    if (final || state === 'unconfirmed') this.milestones.push({ run, asItWas: { ...run } });
  }

  /** Puts a waiting run in a lane, and says why it is there. */
  park(run: RunRow, lane: string, reason: string | null): void {
    run.lane = lane;
    run.laneRank = 0;
    run.reason = reason;
  }

  /** Puts a queued run before the workers. */
  offer(run: RunRow): void {
    const settings = this.policyOf(run);
    this.park(run, lanes.ready(settings), null);
    run.laneRank = 0 - settings.priority;
    this.offered.add(run);
  }

  recordAttempt(run: RunRow, outcome: AttemptRow['outcome'], error: string | null, stack: string | null = null): void {
    const { id: runId, attempt, worker, startedAt } = run;
    this.attempts.push({ id: 0, runId, attempt, worker, startedAt, finishedAt: this.now, outcome, error, stack });
  }

  publish(message: OutgoingMessage): void {
    this.messages.push(message);
  }

  /** Writes the rows, which gives new runs their ids. */
  async save(): Promise<void> {
    await this.jobs.save();
    await this.runs.save();
    await attemptsTable.insert(this.transaction, this.attempts.splice(0));
  }

  async flush(): Promise<void> {
    await this.save();
    const { topics, outbox, metrics } = this.runtime;
    for (const run of this.offered) {
      const settings = settingsOf(this.jobs.of(run));
      if (run.lane === lanes.ready(settings)) this.publish(triggerMessage(topics, settings.queue, run, this.now));
    }
    this.offered.clear();
    const signs: HealthEvent[] = [];
    const milestones = this.milestones.splice(0);
    this.transaction.afterCommit(() => metrics.countRuns(milestones.map(({ asItWas }) => asItWas)));
    for (const { run, asItWas } of milestones) {
      asItWas.id = run.id;
      this.publish(lifecycleMessage(topics, asItWas, this.now));
      const sign = healthEventOf(asItWas);
      if (sign) signs.push(sign);
    }
    await recordHealthEvents(this.runtime, this.transaction, this.jobs, signs.concat(this.signs.splice(0)));
    await outbox.write(this.transaction, this.messages.splice(0));
  }
}
