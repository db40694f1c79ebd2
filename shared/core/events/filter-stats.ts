import { fieldsOf, missingField } from '../../base/expressions/expression.js';
import { hasField, nameOfField } from '../../base/expressions/fields.js';
import { hashOf } from '../../base/hash.js';
import type { Sql } from '../../platform/store/sql.js';
import { chunks, sql } from '../../platform/store/sql.js';
import type { Database, Transaction } from '../../platform/store/store.js';
import { Table } from '../../platform/store/table.js';
import type { JobRow } from '../jobs/job-row.js';
import { jobsTable, settingsOf } from '../jobs/job-row.js';
import { rulesOf, type Verdict } from './match.js';

/**
 * What one `filter` or `each` has met since it was saved. A message that lacks a field is taken for one of another kind, so only
 * this tells a misspelt field from a busy topic.
 */
interface FilterStats {
  id: number;
  job: string;
  part: Part;
  filterHash: string;
  /** Counted up to `enoughEvents`. */
  events: number;
  /** JSON lists: the fields that no event has had, and those of them for want of which it refused one. */
  unseen: string;
  missed: string;
  /** The first of the latter, once there have been enough events. */
  suspect: string | null;
}

type Part = `${'' | 'cancelOn.'}${'each' | 'filter'}`;

interface Filter {
  job: string;
  part: Part;
  topic: string;
  text: string;
  filterHash: string;
  /** Whether it was this expression that judged. */
  hasJudged(verdict: Verdict): boolean;
}

const enoughEvents = 100;

const statsTable = new Table<FilterStats>({
  name: 'belfry_filter_stats',
  primaryKey: 'id',
  serial: true,
  fields: ['id', 'job', 'part', 'filterHash', 'events', 'unseen', 'missed', 'suspect'],
});

function filtersOf(job: JobRow): Filter[] {
  const event = settingsOf(job).trigger?.event;
  return (event ? rulesOf(event) : []).toReversed().flatMap(({ kind, topics, ...rule }) =>
    (['each', 'filter'] as const).flatMap((name): Filter | [] => {
      const [text, topic] = [rule[name], topics.join(' or ')];
      if (!text) return [];
      // `each` sees a message once, and the filter beside it sees every item.
      const isInTurn = ({ index }: Verdict): boolean => (name === 'each' ? !index : !rule.each || index !== undefined);
      return {
        job: job.job,
        part: kind === 'run' ? name : `cancelOn.${name}`,
        topic,
        text,
        filterHash: hashOf(topic, text, job.createdAt),
        hasJudged: (verdict) => verdict.rule.kind === kind && isInTurn(verdict),
      };
    }),
  );
}

/** The filter's row after these events, or nothing if they change nothing. */
function advance(
  rows: FilterStats[],
  { job, part, text, filterHash }: Filter,
  events: Verdict[],
): FilterStats | undefined {
  const row = rows.find((each) => each.job === job && each.part === part);
  const before = row?.filterHash === filterHash ? row : undefined;
  if (before?.unseen === '[]') return undefined;
  const known = before && (JSON.parse(before.unseen) as string[]);
  const unseen = fieldsOf(text)
    .filter((path) => known?.includes(nameOfField(path)) ?? true)
    .filter(([root, ...path]) => !events.some(({ bindings }) => hasField(bindings[String(root)], path)))
    .map(nameOfField);
  const wanted = new Set(JSON.parse(before?.missed ?? '[]') as string[]);
  for (const { bindings } of events) {
    if (unseen.every((name) => wanted.has(name))) break;
    wanted.add(nameOfField(missingField(text, bindings) ?? []));
  }
  const missed = unseen.filter((name) => wanted.has(name));
  const count = Math.min((before?.events ?? 0) + events.length, enoughEvents);
  const suspect = (count === enoughEvents && missed[0]) || null;
  const lists = { unseen: JSON.stringify(unseen), missed: JSON.stringify(missed) };
  const isSame = before?.events === count && before.unseen === lists.unseen && before.missed === lists.missed;
  return isSame ? undefined : { id: row?.id ?? 0, job, part, filterHash, events: count, ...lists, suspect };
}

/** Once a filter has seen all its fields, this costs a batch one read. It writes only while its row changes. */
export async function noteFiltered(transaction: Transaction, judged: Map<JobRow, Verdict[]>): Promise<void> {
  const filters = [...judged]
    .flatMap(([job, events]) => filtersOf(job).map((filter) => ({ filter, events: events.filter(filter.hasJudged) })))
    .filter(({ events }) => events.length > 0);
  for (const chunk of chunks(filters)) {
    const findChanges = async (lock: Sql): Promise<FilterStats[]> => {
      const rows = await statsTable.select(
        transaction,
        sql`WHERE job IN (${chunk.map(({ filter }) => filter.job)}) ${lock}`,
      );
      return chunk.flatMap(({ filter, events }) => advance(rows, filter, events) ?? []);
    };
    if ((await findChanges(sql``)).length === 0) continue;
    const changes = await findChanges(transaction.dialect.lock('update'));
    await statsTable.update(
      transaction,
      changes.filter(({ id }) => id !== 0),
    );
    await statsTable.insert(
      transaction,
      changes.filter(({ id }) => id === 0),
    );
  }
}

/** The active jobs with a filter that reads a field which no event has had. */
export async function findSuspectFilters(store: Database): Promise<{ job: string; cause: string }[]> {
  const rows = await statsTable.select(store, sql`WHERE suspect IS NOT NULL`);
  const jobs = await jobsTable.selectByKeys(
    store,
    rows.map(({ job }) => job),
  );
  return jobs
    .filter(({ state }) => state === 'active')
    .flatMap(filtersOf)
    .flatMap(({ job, part, topic, filterHash }) => {
      const field = rows.find((row) => row.job === job && row.part === part && row.filterHash === filterHash)?.suspect;
      const fix = part.startsWith('cancelOn')
        ? "Correct the field's name. If it is only rare, test for it with has()"
        : "Correct the field's name, and set from to read those events again. If it is only rare, test for it with has()";
      const cause = `Its ${part} reads ${field}, which none of ${enoughEvents} or more events on ${topic} has had, so they did not match. ${fix}.`;
      return field ? { job, cause } : [];
    });
}
