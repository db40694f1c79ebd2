import { refusal } from '../../../schemas/errors.js';
import type { ListSummary } from '../../../schemas/subscriber.js';
import { allOf, sql } from '../../platform/store/sql.js';
import type { Database, Transaction } from '../../platform/store/store.js';
import { Table } from '../../platform/store/table.js';

// CASL asks that a link work for 60 days, and CAN-SPAM for 30.
const linkLifetime = 60 * 86_400_000;

interface ListRow {
  name: string;
  /** Empty if it has none. */
  title: string;
  /** False for a list that was deleted, or never made, and is only the name under which addresses are barred. */
  isActive: boolean;
}

const listsTable = new Table<ListRow>({
  name: 'belfry_lists',
  primaryKey: 'name',
  fields: ['name', 'title', 'isActive'],
  booleans: ['isActive'],
});

// Schema 2 and earlier store only subscribers. So a list also exists if it has some and no row, or if anyone is subscribed.
export async function listExists(database: Database, list: string): Promise<boolean> {
  const [row] = await listsTable.selectByKeys(database, [list]);
  if (row?.isActive) return true;
  const conditions = allOf(sql`list = ${list}`, row && sql`state = 'subscribed'`);
  return (await database.rows(sql`SELECT id FROM belfry_subscribers WHERE ${conditions} LIMIT 1`)).length > 0;
}

export async function requireList(database: Database, list: string): Promise<void> {
  if (await listExists(database, list)) return;
  throw refusal(
    'not-found',
    'list',
    `there is no list "${list}"; check its spelling, or make it with "belfry subscribers import"`,
  );
}

/** Every list by name, or the one named `only`. */
export async function listLists(database: Database, only?: string): Promise<ListSummary[]> {
  const counts = await database.rows<Omit<ListSummary, 'title'>>(
    sql`SELECT list AS name, COUNT(CASE WHEN state = 'subscribed' THEN 1 END) AS subscribed,
          COUNT(CASE WHEN state IN ('left', 'removed') THEN 1 END) AS \`left\`
        FROM belfry_subscribers WHERE ${allOf(only && sql`list = ${only}`)} GROUP BY list`,
  );
  const lists = new Map<string, ListSummary>(
    counts.map(({ name, subscribed, left }) => [name, { name, title: null, subscribed, left }]),
  );
  for (const row of await listsTable.select(database, sql`WHERE ${allOf(only && sql`name = ${only}`)}`)) {
    const { subscribed = 0, left = 0 } = lists.get(row.name) ?? {};
    if (row.isActive || subscribed > 0)
      lists.set(row.name, { name: row.name, title: row.title || null, subscribed, left });
    else lists.delete(row.name);
  }
  return [...lists.values()].sort((one, other) => (one.name < other.name ? -1 : 1));
}

export async function readList(database: Database, list: string): Promise<ListSummary> {
  await requireList(database, list);
  return (await listLists(database, list))[0] as ListSummary;
}

export async function titleOf(database: Database, list: string): Promise<string | undefined> {
  return (await listsTable.selectByKeys(database, [list]))[0]?.title || undefined;
}

/** Makes other changes of the list wait, and answers whether it exists. It does not make the list. */
export async function lockList(transaction: Transaction, list: string): Promise<boolean> {
  const [row] = await listsTable.selectByKeys(transaction, [list], { lock: transaction.dialect.lock('update') });
  const isActive = await listExists(transaction, list);
  if (!row) await listsTable.insert(transaction, [{ name: list, title: '', isActive }]);
  else if (isActive !== row.isActive) await listsTable.update(transaction, [{ name: list, isActive }]);
  return isActive;
}

/** Makes the list if there is none, and answers whether it did. Without `title`, the title stays. */
export async function saveList(transaction: Transaction, list: string, title?: string): Promise<boolean> {
  const existed = await lockList(transaction, list);
  await listsTable.update(transaction, [{ name: list, title, isActive: true }]);
  return !existed;
}

/** Erases the names. The addresses stay, so that nobody who left is imported again, and links in sent mail still work. */
export async function deleteList(transaction: Transaction, list: string): Promise<ListSummary> {
  await lockList(transaction, list);
  const deleted = await readList(transaction, list);
  await listsTable.update(transaction, [{ name: list, title: '', isActive: false }]);
  await transaction.write(
    sql`UPDATE belfry_subscribers SET state = 'deleted', changed_at = ${transaction.now} WHERE list = ${list} AND state = 'subscribed'`,
  );
  await transaction.write(sql`UPDATE belfry_subscribers SET name = '' WHERE list = ${list}`);
  return deleted;
}

/** Forgets the subscribers of deleted lists, once their links need not work. Returns whether there may be more. */
export async function purgeDeletedSubscribers(database: Database, now: number): Promise<boolean> {
  const isDue = sql`state = 'deleted' AND changed_at < ${now - linkLifetime}`;
  const found = await database.rows<{ id: number }>(sql`SELECT id FROM belfry_subscribers WHERE ${isDue} LIMIT 500`);
  if (found.length === 0) return false;
  // Asked again, since an import may have brought one back meanwhile.
  await database.write(sql`DELETE FROM belfry_subscribers WHERE id IN (${found.map(({ id }) => id)}) AND ${isDue}`);
  return true;
}
