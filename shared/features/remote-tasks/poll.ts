import { messageOf } from '../../../schemas/errors.js';
import { parseJson } from '../../../schemas/json.js';
import { Secrets } from '../../base/secrets.js';
import { type AttemptReport, applyReports, rejectReport } from '../../core/runs/attempt-report.js';
import { awaitsOutcome } from '../../core/runs/finish.js';
import { readCurrentRuns } from '../../core/runs/queue/current.js';
import type { RunRow } from '../../core/runs/run-row.js';
import { inUnitOfWork } from '../../core/runs/settle.js';
import { AttemptLog } from '../../core/worker/attempt-log.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { isolatingFaults } from '../../platform/store/isolate.js';
import { sql } from '../../platform/store/sql.js';
import type { Store } from '../../platform/store/store.js';
import type { Follower, PollResult } from './follower.js';
import { type RemoteTask, remoteTasksTable } from './remote-task.js';

/** How long a task is left to the runner that took it. Longer than a poll can take. */
const turn = 35_000;
const pauseBounds = { least: 500, most: 5000 };
/** Lets the other machine time the work out itself, which gives the better account. */
const timeoutGrace = 2000;
const longestClosing = 600_000;

export interface Taken {
  task: RemoteTask;
  run: RunRow | undefined;
  now: number;
}

export interface Followed {
  task: RemoteTask;
  report: AttemptReport;
  isOver: boolean;
  pause: number;
}

/** Takes due tasks away from the other runners for one turn. */
export async function takeDue(store: Store, handlers: string[], most: number): Promise<Taken[]> {
  const due = sql`${store.dialect.useIndex('errands_due')} WHERE handler IN (${handlers}) AND follow_at <= ${await store.now()} LIMIT ${most}`;
  if ((await store.rows(sql`SELECT id FROM belfry_errands ${due}`)).length === 0) return [];
  const { tasks, now } = await store.transaction(async (transaction) => {
    const lock = transaction.dialect.lock('update', { skipLocked: true });
    const followAt = transaction.now + turn;
    const locked = (await remoteTasksTable.select(transaction, sql`${due} ${lock}`)).map((task) => ({
      ...task,
      followAt,
    }));
    await remoteTasksTable.update(
      transaction,
      locked.map(({ id }) => ({ id, followAt })),
    );
    return { tasks: locked, now: transaction.now };
  });
  const runs = await readCurrentRuns(
    store,
    tasks.map(({ runId }) => runId),
  );
  return tasks.map((task) => ({ task, run: runs.find(({ id }) => id === task.runId), now }));
}

/** Never rejects. */
export async function follow({ settings }: Runtime, follower: Follower, { task, run, now }: Taken): Promise<Followed> {
  const { runId, job, attempt, hasReported } = task;
  const secrets = new Secrets(settings.secrets);
  secrets.mask(settings.xxlJobToken ?? '');
  const log = new AttemptLog(secrets, () => {}, task);
  const state = JSON.parse(task.memo) as Record<string, number | undefined>;
  const isOpen = run !== undefined && awaitsOutcome(run, attempt);
  const isWanted = isOpen && now <= task.deadline + timeoutGrace;
  if (!isWanted) task.closingSince ??= now;
  let result: PollResult = { isOver: false };
  try {
    const params = secrets.fill(parseJson(task.params) as Record<string, unknown>);
    const isRunning = isWanted && run?.state === 'running';
    result = await follower({
      task,
      run,
      secrets,
      now,
      params,
      state,
      log,
      isRunning,
      isOpen,
      mustStop: !isWanted && !hasReported,
    });
    state.isFailing = undefined;
  } catch (error) {
    result.isOver = now - (task.closingSince ?? now) > longestClosing;
    const sequel = result.isOver ? 'Belfry gives up, and the work may still be going on' : 'Belfry keeps trying';
    if (!state.isFailing || result.isOver)
      log.log(`${task.place} could not be asked (${messageOf(error)}). ${sequel}.`, 'warn');
    state.isFailing = 1;
  }
  const { outcome, reason, isOver, pause } = result;
  const byAge = Math.min(Math.max(Math.round((now - task.createdAt) / 4), pauseBounds.least), pauseBounds.most);
  if (outcome && 'error' in outcome) outcome.error = secrets.redact(outcome.error);
  return {
    task: { ...task, memo: JSON.stringify(state) },
    isOver,
    pause: pause ?? byAge,
    report: { runId, job, attempt, lines: log.take().lines, outcome, reason },
  };
}

/** The lines of a log commit with the place that was reached in it, so none is stored twice. */
function storeBatch(runtime: Runtime, all: Followed[]): Promise<undefined[]> {
  return inUnitOfWork(runtime, async (unit) => {
    const { transaction, now } = unit;
    const lock = transaction.dialect.lock('update');
    const stored = await remoteTasksTable.selectByKeys(
      transaction,
      all.map(({ task }) => task.id),
      { lock },
    );
    const held = all.filter(({ task }) =>
      stored.some(({ id, followAt }) => id === task.id && followAt === task.followAt),
    );
    const changes = held.flatMap(({ task: { id, memo, closingSince, loggedLines, loggedBytes }, isOver, pause }) =>
      isOver ? [] : { id, memo, closingSince, loggedLines, loggedBytes, followAt: now + pause },
    );
    await remoteTasksTable.update(transaction, changes);
    await remoteTasksTable.delete(
      transaction,
      held.flatMap(({ task, isOver }) => (isOver ? task.id : [])),
    );
    await applyReports(
      unit,
      held.map(({ report }) => report).filter(({ lines, outcome, reason }) => lines?.length || outcome || reason),
    );
    return [];
  });
}

export function storeFollowed(runtime: Runtime, all: Followed[]): Promise<undefined[]> {
  return isolatingFaults(
    all,
    (batch) => storeBatch(runtime, batch),
    ({ report }, fault) => rejectReport(runtime, report, fault).then(() => []),
  );
}
