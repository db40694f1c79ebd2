import { hash } from 'node:crypto';
import { poolOf } from '../../../schemas/job.js';
import { stringifyJson } from '../../../schemas/json.js';
import { countErrandsAt, type Errand, errandsTable, followSoon } from '../../../shared/errands/errands.js';
import { xxlJobHandler } from '../../../shared/errands/xxl-job.js';
import { Batcher } from '../../../shared/loops/batcher.js';
import {
  candidatesAmong,
  type MemberRow,
  membersTable,
  noteCall,
  readMembers,
  serves,
  stateOf,
} from '../../../shared/pools/members.js';
import type { Claim } from '../../../shared/runs/claim.js';
import { chunks, sql } from '../../../shared/store/sql.js';
import type { Store, Transaction } from '../../../shared/store/store.js';
import { TrackedRows } from '../../../shared/store/tracked-rows.js';
import { newErrand } from '../errands/new-errand.js';
import { routers, type Wish } from './routing.js';

export interface Request extends Wish {
  claim: Claim;
  /** The addresses that could not be reached in this attempt. */
  tried: string[];
  /** Whether it would wait for the heartbeat of a silent member. */
  mayWait: boolean;
}

type Placement = Errand | 'wait' | 'none';

export interface Return {
  pool: string;
  errand: Errand;
  /** What went wrong with the member. Null if nothing did, and undefined if the call does not tell. */
  cause: string | null | undefined;
  /** Whether the member goes on with the work. */
  isUnderWay: boolean;
}

const batchSize = 200;

/** Locks the members of these pools, and saves what `work` changes of them. */
async function withMembers<Result>(
  transaction: Transaction,
  names: string[],
  work: (pools: Map<string, MemberRow[]>) => Promise<Result>,
): Promise<Result> {
  const pools = await readMembers(transaction, names, transaction.dialect.lock('update'));
  const tracked = new TrackedRows(membersTable, transaction);
  for (const member of [...pools.values()].flat()) tracked.adopt(member);
  const result = await work(pools);
  await tracked.save();
  return result;
}

/**
 * An executor has one thread for each job id, and can kill or ask only by that id. So each errand gets its own: the same
 * for a job each time, unless that one is in use there. All lie above the ids of an XXL-JOB admin.
 */
async function giveSlots(transaction: Transaction, errands: Errand[]): Promise<void> {
  const taken = new Set<string>();
  for (const places of chunks([...new Set(errands.map(({ place }) => place))])) {
    const open = await transaction.rows<Pick<Errand, 'place' | 'slot'>>(
      sql`SELECT place, slot FROM belfry_errands WHERE place IN (${places})`,
    );
    for (const { place, slot } of open) taken.add(`${place} ${slot}`);
  }
  for (const errand of errands) {
    errand.slot = 2 ** 30 + (hash('sha256', errand.job, 'buffer').readUInt32BE() % 2 ** 29);
    while (taken.has(`${errand.place} ${errand.slot}`)) errand.slot++;
    taken.add(`${errand.place} ${errand.slot}`);
  }
}

function placeAll(transaction: Transaction, requests: Request[]): Promise<Placement[]> {
  const { now } = transaction;
  const poolFor = ({ claim }: Request): string => poolOf(claim.settings) ?? '';
  return withMembers(transaction, requests.map(poolFor), async (pools) => {
    const counted = requests.some(({ routing }) => routing === 'least-busy') ? [...pools.values()].flat() : [];
    const busy = await countErrandsAt(
      transaction,
      counted.map(({ url }) => url),
    );
    const placements = requests.map((request): Placement => {
      const { claim, tried } = request;
      const { handler, params } = claim.settings;
      const members = (pools.get(poolFor(request)) ?? []).filter(
        (member) => serves(member, handler) && !tried.includes(member.url),
      );
      const [first, ...others] = candidatesAmong(members, handler, now);
      const isAwaited = (member: MemberRow): boolean =>
        stateOf(member, now) === 'silent' && (!first || member.url === claim.run.pinnedTo);
      if (request.mayWait && members.some(isAwaited)) return 'wait';
      if (!first) return 'none';
      const pinned = [first, ...others].find(({ url }) => url === claim.run.pinnedTo);
      const { url } = pinned ?? routers[request.routing]([first, ...others], request, busy);
      busy.set(url, (busy.get(url) ?? 0) + 1);
      return newErrand(
        claim,
        { place: url, slot: 0, params: stringifyJson(handler === xxlJobHandler ? params : {}) },
        now,
      );
    });
    const errands = placements.filter((placement) => typeof placement !== 'string');
    await giveSlots(
      transaction,
      errands.filter(({ handler }) => handler === xxlJobHandler),
    );
    await errandsTable.insert(transaction, errands);
    return placements;
  });
}

function noteAll(transaction: Transaction, returns: Return[]): Promise<undefined[]> {
  const idsWhere = (isUnderWay: boolean): number[] =>
    returns.filter((each) => each.isUnderWay === isUnderWay).map(({ errand }) => errand.id);
  return withMembers(
    transaction,
    returns.map(({ pool }) => pool),
    async (pools) => {
      for (const { pool, errand, cause } of returns) {
        const member = pools.get(pool)?.find(({ url }) => url === errand.place);
        if (member && cause !== undefined) noteCall(member, cause, transaction.now);
      }
      await errandsTable.delete(transaction, idsWhere(false));
      await followSoon(transaction, idsWhere(true));
      return [];
    },
  );
}

/** Chooses members and keeps their health. All of it is in the database, so every runner sees the same pool. */
export class Placer {
  readonly place: (request: Request) => Promise<Placement>;
  /** Never rejects: the work has been sent, and a follower tidies up after a fault. */
  readonly note: (returned: Return) => Promise<void>;

  constructor(store: Store) {
    const requests = new Batcher<Request, Placement>(batchSize, (all) =>
      store.transaction((transaction) => placeAll(transaction, all)),
    );
    const returns = new Batcher<Return, undefined>(batchSize, (all) =>
      store.transaction((transaction) => noteAll(transaction, all)),
    );
    this.place = (request) => requests.submit(request);
    this.note = (returned) => returns.submit(returned).catch(() => {});
  }
}
