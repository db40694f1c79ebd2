import { messageOf } from '../../../schemas/errors.js';
import { canonicalJson } from '../../../schemas/json.js';
import { toMillis } from '../../../schemas/time.js';
import { Calendars } from '../../core/jobs/calendars.js';
import { JobGraph } from '../../core/jobs/job-graph.js';
import { type JobRow, settingsOf } from '../../core/jobs/job-row.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { sql } from '../../platform/store/sql.js';
import { type Database, StoreError } from '../../platform/store/store.js';
import { type Condition, recordConditions } from '../alerts/conditions.js';
import { type Explained, explainDelay } from '../why/delay.js';
import { judgeDeadlines, type Miss } from './deadlines.js';
import { type ExpectationRow, expectationsTable } from './expectation.js';

const interval = 500;
const jobsPerPass = 500;
/** In each pass, since each takes several queries. More are a storm, whose summary gives few causes. */
const explainedPerOwner = 50;
/** Between two looks at one job. The longest is for new zone rules and built-in calendars to take effect. */
const rest = { least: 1000, whenOverdue: 30_000, longest: toMillis('6h') };

/** A miss of work that was planned this much later than the last is another day's, and is told afresh. */
const anotherDay = toMillis('12h');

interface Judged {
  job: JobRow;
  row: ExpectationRow;
  misses: Miss[];
  next: number;
}

async function judge(
  { settings }: Runtime,
  database: Database,
  rows: ExpectationRow[],
  now: number,
): Promise<Judged[]> {
  const calendars = new Calendars(database);
  const graph = new JobGraph(database, calendars, settings.timezone);
  await graph.read(rows.map(({ job }) => job));
  const judging = { database, graph, calendars, now, historyFrom: now - settings.retention };
  const judged: Judged[] = [];
  for (const row of rows) {
    const job = graph.get(row.job) as JobRow;
    const verdict = await judgeDeadlines(job, row, judging).catch((error: unknown) => {
      if (error instanceof StoreError) throw error;
      const sentence = `Its deadlines cannot be worked out (${messageOf(error)}).`;
      return { misses: [{ awaited: 0, sentence }], next: Infinity };
    });
    judged.push({ job, row, ...verdict });
  }
  return judged;
}

/** Asked before the transaction opens, so that no lock waits for it. */
async function explainMisses(runtime: Runtime, judged: Judged[]): Promise<Map<string, Explained>> {
  const explained = new Map<string, Explained>();
  const counts = new Map<string, number>();
  for (const { job, misses } of judged.filter((each) => each.misses.length > 0)) {
    const owner = canonicalJson(settingsOf(job).owner ?? {});
    counts.set(owner, (counts.get(owner) ?? 0) + 1);
    if (Number(counts.get(owner)) > explainedPerOwner) continue;
    // An alert with no explanation is better than none.
    const found = await explainDelay(runtime, job, misses[0]?.slot).catch(() => undefined);
    if (found) explained.set(job.job, found);
  }
  return explained;
}

function awaitedAfter({ row, misses }: Judged): number | null {
  return misses.length > 0 ? Math.max(row.awaited ?? 0, ...misses.map((miss) => miss.awaited)) : row.awaited;
}

function conditionOf(judged: Judged, explained: Explained | undefined): Condition {
  const { job, row, misses } = judged;
  const why = explained?.sentences ?? [job.stateNote ?? []].flat();
  return {
    job: job.job,
    cause: [...misses.map(({ sentence }) => sentence), ...why].join(' '),
    runId: explained?.runId,
    isNew: Boolean(row.awaited) && Number(awaitedAfter(judged)) - Number(row.awaited) >= anotherDay,
  };
}

function afterJudging(judged: Judged, now: number): Partial<ExpectationRow> {
  const { row, misses, next } = judged;
  const dueAt = Math.min(Math.max(next, now + (misses.length > 0 ? rest.whenOverdue : rest.least)), now + rest.longest);
  return { job: row.job, awaited: awaitedAfter(judged), judgedAt: now, dueAt };
}

/** Judges a batch of the jobs that have reached a deadline, and reads no other. Answers when to look again. */
export async function checkExpectations(runtime: Runtime): Promise<number> {
  const { store } = runtime;
  const due = await expectationsTable.select(
    store,
    sql`WHERE due_at <= ${await store.now()} ORDER BY due_at LIMIT ${jobsPerPass}`,
  );
  if (due.length === 0) return interval;
  const explained = await explainMisses(runtime, await judge(runtime, store, due, await store.now()));
  await store.transaction(async (transaction) => {
    const { now, dialect } = transaction;
    const keys = due.map(({ job }) => job);
    const locked = await expectationsTable.selectByKeys(transaction, keys, { lock: dialect.lock('update') });
    const stillDue = locked.filter(({ dueAt }) => dueAt <= now);
    const judged = await judge(runtime, transaction, stillDue, now);
    await expectationsTable.update(
      transaction,
      judged.map((each) => afterJudging(each, now)),
    );
    const overdue = judged.filter(({ misses }) => misses.length > 0);
    await recordConditions(
      transaction,
      'overdue',
      overdue.map((each) => [each.job.job, conditionOf(each, explained.get(each.job.job))]),
    );
  });
  return due.length === jobsPerPass ? 0 : interval;
}
