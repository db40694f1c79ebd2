import { refusal } from '../../schemas/errors.js';
import { limits, truncate } from '../../schemas/limits.js';
import type { Page } from '../../schemas/messages.js';
import type { Mailbox } from '../../schemas/recipients.js';
import type { ImportResult, ListSummary, Subscriber } from '../../schemas/subscriber.js';
import { toIso } from '../../schemas/time.js';
import { type PageRequest, pageOf } from '../store/page.js';
import { allOf, sql } from '../store/sql.js';
import type { Database, Transaction } from '../store/store.js';
import { Table } from '../store/table.js';
import { oneLine } from '../templates/markup.js';
import { listExists } from './lists.js';

/** The row of someone who left stays, which is what keeps an import from bringing them back. */
export interface SubscriberRow extends Omit<Subscriber, 'changedAt'> {
  id: number;
  list: string;
  changedAt: number;
}

export const subscribersTable = new Table<SubscriberRow>({
  name: 'belfry_subscribers',
  primaryKey: 'id',
  serial: true,
  fields: ['id', 'list', 'email', 'name', 'state', 'changedAt'],
});

function present({ email, name, state, changedAt }: SubscriberRow): Subscriber {
  return { email, name, state, changedAt: toIso(changedAt) };
}

function storableName(name: string): string {
  return truncate(oneLine(name), 200);
}

async function checkRoom(database: Database, list: string): Promise<void> {
  if ((await subscribedTo(database, list)).length <= limits.subscribersPerList) return;
  throw refusal('too-large', '', `A list may have at most ${limits.subscribersPerList} subscribers; split it`);
}

async function checkExists(database: Database, list: string): Promise<void> {
  if (await listExists(database, list)) return;
  throw refusal('not-found', 'list', `there is no list "${list}"; "belfry subscribers import" makes one`);
}

export async function findSubscriber(
  database: Database,
  list: string,
  email: string,
): Promise<SubscriberRow | undefined> {
  return (await subscribersTable.select(database, sql`WHERE list = ${list} AND email = ${email}`))[0];
}

export async function subscribedTo(database: Database, list: string): Promise<string[]> {
  const rows = await database.rows<{ email: string }>(
    sql`SELECT email FROM belfry_subscribers WHERE list = ${list} AND state = 'subscribed' ORDER BY email`,
  );
  if (rows.length === 0) await checkExists(database, list);
  return rows.map(({ email }) => email);
}

export async function listSubscribers(
  database: Database,
  list: string,
  {
    state,
    search,
    limit,
    cursor,
  }: PageRequest<string> & { search?: string | undefined; state?: Subscriber['state'] | undefined },
): Promise<Page<Subscriber>> {
  const conditions = allOf(
    sql`list = ${list}`,
    state && sql`state = ${state}`,
    search && sql`INSTR(email, ${search.trim().toLowerCase()}) > 0`,
    cursor && sql`email > ${cursor}`,
  );
  const rows = await subscribersTable.select(database, sql`WHERE ${conditions} ORDER BY email LIMIT ${limit + 1}`);
  if (rows.length === 0) await checkExists(database, list);
  return pageOf(rows, limit, ({ email }) => email, present);
}

export function listLists(database: Database): Promise<ListSummary[]> {
  return database.rows<ListSummary>(
    sql`SELECT list AS name, COUNT(CASE WHEN state = 'subscribed' THEN 1 END) AS subscribed,
          COUNT(CASE WHEN state <> 'subscribed' THEN 1 END) AS \`left\`
        FROM belfry_subscribers GROUP BY list ORDER BY list`,
  );
}

/** Adds those whom the list has never had. */
export async function importSubscribers(
  transaction: Transaction,
  list: string,
  people: Mailbox[],
): Promise<Pick<ImportResult, 'added' | 'known' | 'left'>> {
  const stored = await subscribersTable.select(transaction, sql`WHERE list = ${list}`);
  const states = new Map(stored.map(({ email, state }) => [email, state]));
  const added: SubscriberRow[] = [];
  let left = 0;
  for (const { address: email, name } of people) {
    const state = states.get(email);
    if (state && state !== 'subscribed') left++;
    if (state) continue;
    states.set(email, 'subscribed');
    added.push({ id: 0, list, email, name: storableName(name), state: 'subscribed', changedAt: transaction.now });
  }
  await subscribersTable.insert(transaction, added);
  if (added.length > 0) await checkRoom(transaction, list);
  return { added: added.length, known: people.length - added.length - left, left };
}

/** Subscribes one person by name, even one who left: that takes their word, which a file cannot give. */
export async function subscribe(
  transaction: Transaction,
  list: string,
  { address, name }: Mailbox,
): Promise<Subscriber> {
  await importSubscribers(transaction, list, [{ address, name }]);
  const row = (await findSubscriber(transaction, list, address)) as SubscriberRow;
  const changed = await changeState(transaction, { ...row, name: storableName(name) || row.name }, 'subscribed');
  await checkRoom(transaction, list);
  return changed;
}

export async function changeState(
  transaction: Transaction,
  row: SubscriberRow,
  state: Subscriber['state'],
): Promise<Subscriber> {
  const changed = { ...row, state, changedAt: state === row.state ? row.changedAt : transaction.now };
  await subscribersTable.update(transaction, [changed]);
  return present(changed);
}
