import { sql } from '../../sql.js';
import { Table } from '../../table.js';
import { idRanges, type Migrating } from '../steps.js';

const minute = 60_000;

/** Runs that waited for their time or a worker go on the clock, where a scheduler gives each its lane when it is due. */
export async function fillQueue(database: Migrating): Promise<void> {
  const inQueue = sql`state IN ('scheduled', 'queued', 'retrying', 'running', 'failed')`;
  for await (const range of idRanges(database, 'belfry_runs', 'Moving runs to the queue')) {
    await database.write(
      sql`UPDATE belfry_runs SET due_at = COALESCE(due_at, scheduled_for), lane = CASE
            WHEN state = 'running' THEN '@running'
            WHEN state = 'failed' THEN '@failed'
            WHEN lane LIKE '@%' THEN lane
            WHEN lane LIKE 'stopped:%' OR lane LIKE 'turn:%' OR lane LIKE 'gate:%' THEN CONCAT('@', lane)
            ELSE '@clock' END
          WHERE ${range} AND ${inQueue}`,
    );
    await database.write(
      sql`INSERT INTO belfry_queue (lane_name, ready_at, run_id) SELECT lane, due_at, id FROM belfry_runs WHERE ${range} AND ${inQueue}`,
    );
  }
}

interface EndedRun {
  id: number;
  job: string;
  state: string;
  lateBy: number | null;
  endedAt: number;
}

const endingsTable = new Table<{ id: number; endedAt: number; size: number; runIds: string; counts: string }>({
  name: 'belfry_endings',
  primaryKey: 'id',
  serial: true,
  fields: ['id', 'endedAt', 'size', 'runIds', 'counts'],
});

function groupsOf(runs: EndedRun[], keyOf: (run: EndedRun) => string): EndedRun[][] {
  const groups = new Map<string, EndedRun[]>();
  for (const run of runs) groups.get(keyOf(run))?.push(run) ?? groups.set(keyOf(run), [run]);
  return [...groups.values()];
}

function countOf(runs: EndedRun[]): object {
  const [{ job, state }] = runs as [EndedRun];
  const lags = runs.flatMap(({ lateBy }) => lateBy ?? []);
  const totalLag = lags.reduce((total, lag) => total + lag, 0);
  return { job, state, count: runs.length, started: lags.length, totalLag, worstLag: Math.max(0, ...lags) };
}

/** Runs share an ending if the statistics cannot tell them apart: they ended in one minute, and on one side of each mark. */
export async function fillEndings(database: Migrating): Promise<void> {
  const marks = await database.rows<{ time: number }>(sql`SELECT DISTINCT counted_to AS time FROM belfry_tally_marks`);
  const periodOf = ({ endedAt }: EndedRun): string =>
    `${Math.floor(endedAt / minute)} ${marks.filter(({ time }) => time <= endedAt).length}`;
  for await (const range of idRanges(database, 'belfry_runs', 'Listing the runs that have ended', 1000)) {
    const runs = await database.rows<EndedRun>(
      sql`SELECT id, job, state, late_by AS lateBy, COALESCE(finished_at, scheduled_for) AS endedAt FROM belfry_runs
          WHERE ${range} AND state IN ('succeeded', 'failed', 'skipped', 'cancelled')`,
    );
    const endings = groupsOf(runs, periodOf).map((group) => ({
      id: 0,
      endedAt: Math.max(...group.map(({ endedAt }) => endedAt)),
      size: group.length,
      runIds: JSON.stringify(group.map(({ id }) => id)),
      counts: JSON.stringify(groupsOf(group, ({ job, state }) => `${job} ${state}`).map(countOf)),
    }));
    await endingsTable.insert(database, endings);
  }
}
