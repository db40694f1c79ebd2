import { finalStates } from '../../../schemas/run.js';
import { reaches } from '../../core/access/access.js';
import { listTokens } from '../../core/access/tokens.js';
import { inLane, lanes } from '../../core/runs/lanes.js';
import { type Sql, sql, unionAll } from '../../platform/store/sql.js';
import type { Store, Transaction } from '../../platform/store/store.js';
import { Table } from '../../platform/store/table.js';
import { addCounts, type Counts, minute, noCounts, type StatsRow, statsKept, statsTable } from './stats-row.js';

/** Up to when the runs of a prefix are counted. */
interface Mark {
  prefix: string;
  countedTo: number;
}

const marksTable = new Table<Mark>({
  name: 'belfry_tally_marks',
  primaryKey: 'prefix',
  fields: ['prefix', 'countedTo'],
});

/** A run ends at the time when its transaction began, and shows only once that commits. */
const commitAllowance = 5000;
const runsPerPass = 5000;

type Ended = Pick<Counts, 'started' | 'totalLag' | 'worstLag'> & {
  job: string;
  state: string;
  minute: number;
  count: number;
};

function endedIn({ dialect }: Transaction, state: (typeof finalStates)[number], from: number, to: number): Sql {
  return sql`belfry_runs ${inLane(dialect, state, lanes.clock)} AND due_at >= ${from} AND due_at < ${to}`;
}

async function endOfPass(transaction: Transaction, from: number, limit: number): Promise<number> {
  const overflow = finalStates.map(
    (state) =>
      sql`SELECT due_at FROM ${endedIn(transaction, state, from, limit)} ORDER BY due_at LIMIT 1 OFFSET ${runsPerPass}`,
  );
  const rows = await transaction.rows<{ due_at: number }>(unionAll(overflow));
  return Math.min(limit, ...rows.map((row) => row.due_at + 1));
}

function readEnded(transaction: Transaction, from: number, to: number): Promise<Ended[]> {
  const ended = finalStates.map(
    (state) =>
      sql`SELECT job, state, due_at - due_at % ${minute} AS minute, late_by FROM ${endedIn(transaction, state, from, to)}`,
  );
  return transaction.rows(
    sql`SELECT job, state, minute, COUNT(*) AS count, COUNT(late_by) AS started, SUM(late_by) AS totalLag, MAX(late_by) AS worstLag
        FROM (${unionAll(ended)}) AS ended GROUP BY job, state, minute`,
  );
}

async function addToStats(transaction: Transaction, prefix: string, all: Ended[], from: number): Promise<void> {
  const ended = all.filter(({ job }) => !prefix || reaches({ prefixes: [prefix] }, job));
  if (ended.length === 0) return;
  const begun = await statsTable.select(transaction, sql`WHERE prefix = ${prefix} AND minute > ${from - minute}`);
  const rows = new Map(begun.map((row) => [row.minute, row]));
  for (const each of ended) {
    const start = Number(each.minute);
    const row: StatsRow = rows.get(start) ?? { id: 0, prefix, minute: start, ...noCounts() };
    addCounts(row, { ...each, [each.state]: each.count });
    rows.set(start, row);
  }
  await statsTable.update(transaction, begun);
  await statsTable.insert(
    transaction,
    [...rows.values()].filter(({ id }) => id === 0),
  );
  await transaction.write(
    sql`DELETE FROM belfry_tallies WHERE prefix = ${prefix} AND minute < ${transaction.now - statsKept}`,
  );
}

/** Gives a new prefix a mark in the past, from where it catches up, and forgets those that no token has. */
async function marksOf(transaction: Transaction, prefixes: Set<string>): Promise<Mark[]> {
  const stored = await marksTable.select(transaction, sql``);
  const unwanted = stored.map(({ prefix }) => prefix).filter((prefix) => !prefixes.has(prefix));
  await marksTable.delete(transaction, unwanted);
  for (const prefix of unwanted) await transaction.write(sql`DELETE FROM belfry_tallies WHERE prefix = ${prefix}`);
  const added = [...prefixes]
    .filter((prefix) => !stored.some((mark) => mark.prefix === prefix))
    .map((prefix) => ({ prefix, countedTo: transaction.now - statsKept }));
  await marksTable.insert(transaction, added);
  return [...stored.filter(({ prefix }) => prefixes.has(prefix)), ...added];
}

/** The mark of the empty prefix lets one scheduler count at a time. */
async function takeTurn(transaction: Transaction): Promise<boolean> {
  const find = async (lock?: Sql): Promise<boolean> =>
    (await marksTable.selectByKeys(transaction, [''], { lock })).length > 0;
  return (await find(transaction.dialect.lock('update', { skipLocked: true }))) || !(await find());
}

/**
 * Counts the runs that have ended since the last pass, for all jobs and for each prefix that a token has. So charts
 * read no history, and no run waits for a counter. Answers whether there may be more.
 */
export async function countEndedRuns(store: Store): Promise<boolean> {
  const tokens = (await listTokens(store)).filter(({ state }) => state === 'active');
  const prefixes = new Set(['', ...tokens.flatMap((token) => token.prefixes ?? [])]);
  return store.transaction(async (transaction) => {
    if (!(await takeTurn(transaction))) return false;
    const marks = await marksOf(transaction, prefixes);
    const limit = transaction.now - commitAllowance;
    const starts = new Set(marks.map(({ countedTo }) => countedTo).filter((from) => from < limit));
    const moved: Mark[] = [];
    for (const from of starts) {
      const to = await endOfPass(transaction, from, limit);
      const ended = await readEnded(transaction, from, to);
      for (const { prefix } of marks.filter(({ countedTo }) => countedTo === from)) {
        await addToStats(transaction, prefix, ended, from);
        moved.push({ prefix, countedTo: to });
      }
    }
    await marksTable.update(transaction, moved);
    return moved.some(({ countedTo }) => countedTo < limit);
  });
}
