import type { Sql } from '../../../platform/store/sql.js';
import { chunks, sql, unionAll } from '../../../platform/store/sql.js';
import type { Database, Transaction } from '../../../platform/store/store.js';
import type { RunRow } from '../run-row.js';
import { runsTable } from '../run-row.js';
import type { Entry } from './entries.js';
import { deleteEntries, entryColumns, isAt } from './entries.js';
import type { Head, LaneGroup } from './heads.js';
import { headsTable } from './heads.js';

/** Lanes that had nothing waiting go first only while that keeps them on time. Past this, they take turns with the rest. */
const freshFor = 5000;

/** Up to `room` runs from these lanes. */
export interface Demand {
  groups: LaneGroup[];
  room: number;
}

/** A lane's first entries: those to be taken, and at least one more if it has more. */
interface LaneFront {
  head: Head;
  entries: Entry[];
  taken: number;
}

function inTurn(groups: LaneGroup[], now: number): LaneGroup[] {
  const waitsLonger = ({ backlogged, first }: LaneGroup): number => Number(backlogged === 1 || now - first > freshFor);
  return groups
    .filter(({ first }) => first <= now)
    .sort(
      (left, right) =>
        left.laneRank - right.laneRank || waitsLonger(left) - waitsLonger(right) || left.first - right.first,
    );
}

/** A herd has a run or two in each of many lanes, and one read for each lane would cost ten times as much. */
async function readShortLanes(database: Database, heads: Head[]): Promise<Entry[]> {
  if (heads.length < 2 || heads[0]?.backlogged) return [];
  const limit = 3 * heads.length;
  const entries = await database.rows<Entry>(
    sql`SELECT ${entryColumns} FROM belfry_queue WHERE lane_name IN (${heads.map(({ lane }) => lane)})
        ORDER BY lane_name, ready_at, run_id LIMIT ${limit}`,
  );
  const cutShort = entries[limit - 1]?.lane;
  return entries.filter(({ lane }) => lane !== cutShort);
}

/** Gives each lane at least its first `count` entries, or all that it has. */
async function readFronts(database: Database, fronts: LaneFront[], count: number): Promise<void> {
  const byLane = new Map(fronts.map((front) => [front.head.lane, front]));
  const keep = (entries: Entry[]): void => {
    for (const entry of entries) byLane.get(entry.lane)?.entries.push(entry);
  };
  for (const front of fronts) front.entries = [];
  keep(
    await readShortLanes(
      database,
      fronts.map(({ head }) => head),
    ),
  );
  const reads = fronts
    .filter(({ entries }) => entries.length === 0)
    .map(
      ({ head: { lane, dueAt, fromId } }) => sql`SELECT ${entryColumns} FROM belfry_queue
      WHERE lane_name = ${lane} AND ready_at >= ${dueAt} AND (ready_at > ${dueAt} OR run_id >= ${fromId})
      ORDER BY ready_at, run_id LIMIT ${count}`,
    );
  for (const chunk of chunks(reads, 100)) {
    const entries = await database.rows<Entry>(chunk.length === 1 ? (chunk[0] as Sql) : unionAll(chunk));
    // A UNION promises no order.
    keep(chunk.length === 1 ? entries : entries.sort((left, right) => left.dueAt - right.dueAt || left.id - right.id));
  }
}

/** The due runs that one transaction takes from the front of ready lanes. It waits for no lock. */
export class Front {
  private readonly lanes: LaneFront[] = [];
  private readonly chosen = new Map<number, Entry>();
  /** The ids of entries that are gone, though their runs' rows still name them. */
  private readonly removed = new Set<number>();
  private rows = new Map<number, RunRow>();

  constructor(private readonly transaction: Transaction) {}

  /** Answers their rows as stored, locked and in the order in which they should start. */
  async lock(demands: Demand[], limit: number): Promise<RunRow[]> {
    const { transaction } = this;
    for (const { groups, room } of demands) {
      const full = Math.min(this.chosen.size + room, limit);
      let busyRank = Number.POSITIVE_INFINITY;
      for (const group of inTurn(groups, transaction.now)) {
        // Urgent runs that another worker is taking from may need this one's room next.
        if (this.chosen.size === full || group.laneRank > busyRank) break;
        if (!(await this.choose(group, full - this.chosen.size))) busyRank = group.laneRank;
      }
    }
    const lock = transaction.dialect.lock('update', { skipLocked: true });
    const rows = await runsTable.selectByKeys(transaction, this.chosen.keys(), { lock, payloads: true });
    this.rows = new Map(rows.map((run) => [run.id, run]));
    // Another transaction may have moved a run since its entry was read.
    const moved = rows.filter((run) => !isAt(run, this.chosen.get(run.id) as Entry));
    await this.remove(moved);
    const runs: RunRow[] = [];
    for (const id of this.chosen.keys()) {
      const run = this.rows.get(id);
      if (run && !this.removed.has(id)) runs.push(run);
    }
    return runs;
  }

  /** Takes runs out of the queue, and leaves their rows as they are. */
  remove(runs: RunRow[]): Promise<void> {
    for (const { id } of runs) this.removed.add(id);
    return deleteEntries(
      this.transaction,
      runs.map(({ id }) => this.chosen.get(id) as Entry),
    );
  }

  /** Moves each head to the first entry that stays. Call it once the runs have been dealt with. */
  async raiseHeads(): Promise<void> {
    const { transaction } = this;
    const { now } = transaction;
    const stays = (entry: Entry): boolean => {
      const run = this.rows.get(entry.id);
      return !this.removed.has(entry.id) && (!run || isAt(run, entry));
    };
    const [raised, emptied] = [[] as Partial<Head>[], [] as string[]];
    // Fractions of a millisecond keep the order among these lanes. Those that got less go first next time.
    for (const [index, { head, entries }] of this.lanes.toSorted((left, right) => left.taken - right.taken).entries()) {
      const { lane } = head;
      const next = entries.find(stays);
      const backlogged = next !== undefined && next.dueAt <= now;
      const servedAt = now - 1 + (index + 1) / this.lanes.length;
      if (next)
        raised.push({
          lane,
          dueAt: next.dueAt,
          fromId: next.id,
          backlogged,
          turnAt: backlogged ? servedAt : next.dueAt,
        });
      else emptied.push(lane);
    }
    await headsTable.update(transaction, raised);
    await headsTable.delete(transaction, emptied);
  }

  /** Shares the room equally among the lanes of a group whose turn it is. Answers false if others hold them all. */
  private async choose({ route, laneRank, backlogged }: LaneGroup, room: number): Promise<boolean> {
    const { transaction } = this;
    const { dialect, now } = transaction;
    const heads = await headsTable.select(
      transaction,
      sql`${dialect.useIndex('heads_by_route')}
          WHERE route = ${route} AND lane_rank = ${laneRank} AND backlogged = ${backlogged} AND turn_at <= ${now}
          ORDER BY turn_at LIMIT ${room} ${dialect.lock('update', { skipLocked: true })}`,
    );
    const fronts = heads.map((head): LaneFront => ({ head, entries: [], taken: 0 }));
    this.lanes.push(...fronts);
    const full = this.chosen.size + room;
    const nextOf = ({ entries, taken }: LaneFront): Entry | undefined =>
      Number(entries[taken]?.dueAt) <= now ? entries[taken] : undefined;
    // What a short lane leaves of its share goes to the others.
    for (let open = fronts; open.length > 0 && this.chosen.size < full; open = open.filter(nextOf)) {
      const share = Math.ceil((full - this.chosen.size) / open.length);
      await readFronts(transaction, open, Number(open[0]?.taken) + share + 1);
      for (let round = 0; round < share; round++) {
        for (const front of open) {
          const entry = this.chosen.size < full && nextOf(front);
          if (!entry) continue;
          this.chosen.set(entry.id, entry);
          front.taken++;
        }
      }
    }
    return heads.length > 0;
  }
}
