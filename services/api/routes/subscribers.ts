import { z } from 'zod';
import { refusal } from '../../../schemas/errors.js';
import { choice, fields, parse } from '../../../schemas/fields.js';
import { limits } from '../../../schemas/limits.js';
import { mailAddress } from '../../../schemas/recipients.js';
import {
  type ImportResult,
  importResultSchema,
  listName,
  listSummarySchema,
  type Subscriber,
  subscriberBodySchema,
  subscriberSchema,
  subscriberStates,
} from '../../../schemas/subscriber.js';
import { requireSight, sees } from '../../../shared/access/access.js';
import type { Transaction } from '../../../shared/store/store.js';
import { type ReadPeople, readSubscriberCsv } from '../../../shared/subscribers/read-csv.js';
import {
  changeState,
  findSubscriber,
  importSubscribers,
  listLists,
  listSubscribers,
  subscribe,
} from '../../../shared/subscribers/subscribers.js';
import { type Call, limit, pageSchema, type Route, recordCall, route } from '../route.js';

const listPath = z.object({ list: listName });
const subscriberPath = listPath.extend({ email: mailAddress });

const person = z.preprocess(
  (value) => (typeof value === 'string' ? { email: value } : value),
  fields({ email: mailAddress, name: z.string().max(200).optional() }),
);
const peopleSchema = z.preprocess(
  (value) => (Array.isArray(value) ? value : [value]),
  z.array(person).max(limits.subscribersPerList),
);

const importQuery = fields({ encoding: z.string().max(40).optional().describe('Of a CSV file that is not UTF-8.') });

function audited<Result>(
  call: Call<z.infer<typeof listPath> & { email?: string }>,
  type: string,
  data: object,
  work: (transaction: Transaction) => Promise<Result>,
): Promise<Result> {
  const { list, email } = call.path;
  requireSight(call.access, 'lists', list, 'list');
  return call.runtime.store.transaction(async (transaction) => {
    const before = email ? await findSubscriber(transaction, list, email) : undefined;
    const replaced = before && JSON.stringify({ email, name: before.name, state: before.state });
    const result = await work(transaction);
    const became = JSON.stringify(result);
    await recordCall(call, transaction, { type, data, replaced, became, result: 'updated' }, transaction.now);
    return result;
  });
}

function peopleIn({ headers, bytes, query, json }: Call<unknown, z.infer<typeof importQuery>>): ReadPeople {
  const type = headers['content-type'] ?? '';
  if (!/json/i.test(type))
    return readSubscriberCsv(bytes ?? Buffer.alloc(0), query.encoding ?? /charset="?([\w-]+)/i.exec(type)?.[1]);
  return {
    people: parse(peopleSchema, json()).map(({ email, name = '' }) => ({ address: email, name })),
    rejected: [],
  };
}

async function importList(call: Call<z.infer<typeof listPath>, z.infer<typeof importQuery>>): Promise<ImportResult> {
  const { list } = call.path;
  const { people, rejected } = peopleIn(call);
  const counts = await audited(call, 'import-subscribers', { list, rows: people.length }, (transaction) =>
    importSubscribers(transaction, list, people),
  );
  return { ...counts, rejected: rejected.slice(0, limits.pageSize), rejectedCount: rejected.length };
}

function remove(call: Call<z.infer<typeof subscriberPath>>): Promise<Subscriber> {
  const { list, email } = call.path;
  return audited(call, 'remove-subscriber', call.path, async (transaction) => {
    const row = await findSubscriber(transaction, list, email);
    if (!row) throw refusal('not-found', 'email', `is not on the list "${list}"`);
    return changeState(transaction, row, row.state === 'left' ? 'left' : 'removed');
  });
}

export const subscriberRoutes: Route[] = [
  route({
    method: 'GET',
    url: '/lists',
    summary: 'List the lists of subscribers.',
    response: pageSchema(listSummarySchema),
    handle: async ({ runtime, access }) => ({
      items: (await listLists(runtime.store)).filter(({ name }) => sees(access, 'lists', name)),
      nextCursor: null,
    }),
  }),
  route({
    method: 'GET',
    url: '/lists/{list}/subscribers',
    summary: 'List subscribers by address.',
    path: listPath,
    query: fields({
      search: z.string().max(200).optional().describe('A part of the address.'),
      state: choice(subscriberStates).optional(),
      limit,
      cursor: z.string().max(limits.keyLength).optional(),
    }),
    response: pageSchema(subscriberSchema),
    handle: ({ runtime, access, path, query }) => {
      requireSight(access, 'lists', path.list, 'list');
      return listSubscribers(runtime.store, path.list, query);
    },
  }),
  route({
    method: 'POST',
    url: '/lists/{list}/subscribers',
    summary: 'Import subscribers from JSON, or from a CSV file sent as `text/csv`. Nobody who left is brought back.',
    path: listPath,
    query: importQuery,
    body: peopleSchema,
    isBatch: true,
    response: importResultSchema,
    handle: importList,
  }),
  route({
    method: 'PUT',
    url: '/lists/{list}/subscribers/{email}',
    summary: 'Subscribe one person at their own request, even one who left.',
    path: subscriberPath,
    body: subscriberBodySchema,
    response: subscriberSchema,
    handle: (call) => {
      const { name = '' } = parse(subscriberBodySchema, call.json());
      const { list, email: address } = call.path;
      return audited(call, 'subscribe', call.path, (transaction) => subscribe(transaction, list, { address, name }));
    },
  }),
  route({
    method: 'DELETE',
    url: '/lists/{list}/subscribers/{email}',
    summary: 'Take one person off a list. No import brings them back.',
    path: subscriberPath,
    response: subscriberSchema,
    handle: remove,
  }),
];
