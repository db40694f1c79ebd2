import { tryParseJson } from '../../../../schemas/json.js';
import { limits } from '../../../../schemas/limits.js';
import { PermanentError } from '../../../core/handlers/handler.js';
import type { Access } from '../access.js';
import type { ClusterReply, Get } from '../request.js';
import type { Listing, ListPage } from './objects.js';

export interface Source extends Pick<Access, 'renewal'> {
  get: Get;
  /** Default: all. */
  namespaces?: string[] | undefined;
}

const pageSize = 500;
const mostRestarts = 3;
const expired = 410;

/** The reply's own words are left out, since a proxy may repeat the request's headers in them. */
function failureOf(status: number, subject: string, { renewal }: Source): Error {
  if (status === 401) return new PermanentError(`It refused the credentials (401); ${renewal}`);
  if (status === 403) return new PermanentError(`The account may not list ${subject} (403); grant it that by RBAC`);
  const answer = `It answered ${status} to the list of ${subject}`;
  return status >= 500 || [408, expired, 429].includes(status)
    ? new Error(answer)
    : new PermanentError(`${answer}; check that the address is that of an API server`);
}

function readPage<Item>({ body }: ClusterReply, { page, resource }: Listing<Item>): ListPage<Item> {
  const { data, error } = page.safeParse(tryParseJson(body));
  if (data) return data;
  const field = error?.issues[0]?.path.slice(0, 4).join('.');
  throw new Error(`Its reply is not a list of ${resource} as an API server gives it${field ? ` (see ${field})` : ''}`);
}

async function listIn<Item, Kept>(
  source: Source,
  listing: Listing<Item>,
  namespace: string | undefined,
  keep: (item: Item) => Kept,
): Promise<Kept[]> {
  const { api, resource, accept } = listing;
  const path = `${api}/${namespace ? `namespaces/${namespace}/` : ''}${resource}?limit=${pageSize}`;
  const subject = `${resource} in ${namespace ?? 'all namespaces'}`;
  let kept: Kept[] = [];
  let next: string | undefined;
  for (let restarts = 0; ; ) {
    const reply = await source.get(next ? `${path}&continue=${encodeURIComponent(next)}` : path, accept);
    // The server offers a token to go on with, but the pages would then be of two different moments.
    if (reply.status === expired && restarts++ < mostRestarts) {
      [kept, next] = [[], undefined];
      continue;
    }
    if (reply.status !== 200) throw failureOf(reply.status, subject, source);
    const page = readPage(reply, listing);
    for (const item of page.items) kept.push(keep(item));
    if (kept.length > limits.objectsPerList) {
      throw new PermanentError(`It has over ${limits.objectsPerList} ${subject}; name fewer namespaces`);
    }
    next = page.next;
    if (!next) return kept;
  }
}

/** Every object of a kind, read a page at a time. Only what `keep` answers outlives its page. */
export async function listAll<Item, Kept>(
  source: Source,
  listing: Listing<Item>,
  keep: (item: Item) => Kept,
): Promise<Kept[]> {
  const lists: Kept[][] = [];
  for (const namespace of new Set(source.namespaces ?? [undefined])) {
    lists.push(await listIn(source, listing, namespace, keep));
  }
  return lists.flat();
}
