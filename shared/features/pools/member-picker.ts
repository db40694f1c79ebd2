import { hash } from 'node:crypto';
import { stringifyJson } from '../../../schemas/json.js';
import { Batcher } from '../../base/loops/batcher.js';
import type { Claim } from '../../core/runs/claim.js';
import { chunks, sql } from '../../platform/store/sql.js';
import type { Store, Transaction } from '../../platform/store/store.js';
import { TrackedRows } from '../../platform/store/tracked-rows.js';
import { newRemoteTask } from '../remote-tasks/new-task.js';
import { countTasksAt, followSoon, type RemoteTask, remoteTasksTable } from '../remote-tasks/remote-task.js';
import {
  candidatesAmong,
  type MemberRow,
  membersTable,
  noteCall,
  poolOf,
  readMembers,
  serves,
  stateOf,
} from './members.js';
import { type RouteRequest, routers } from './routing.js';

export interface Request extends RouteRequest {
  claim: Claim;
  /** The addresses that could not be reached in this attempt. */
  tried: string[];
  /** Whether it would wait for the heartbeat of a silent member. */
  mayWait: boolean;
}

type Assignment = RemoteTask | 'wait' | 'none';

export interface CallResult {
  pool: string;
  task: RemoteTask;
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
 * An executor has one thread for each job id, and can kill or ask only by that id. So each task gets its own: the same
 * for a job each time, unless that one is in use there. All lie above the ids of an XXL-JOB admin.
 */
async function giveSlots(transaction: Transaction, tasks: RemoteTask[]): Promise<void> {
  const taken = new Set<string>();
  for (const places of chunks([...new Set(tasks.map(({ place }) => place))])) {
    const open = await transaction.rows<Pick<RemoteTask, 'place' | 'slot'>>(
      sql`SELECT place, slot FROM belfry_errands WHERE place IN (${places})`,
    );
    for (const { place, slot } of open) taken.add(`${place} ${slot}`);
  }
  for (const task of tasks) {
    task.slot = 2 ** 30 + (hash('sha256', task.job, 'buffer').readUInt32BE() % 2 ** 29);
    while (taken.has(`${task.place} ${task.slot}`)) task.slot++;
    taken.add(`${task.place} ${task.slot}`);
  }
}

function assignAll(transaction: Transaction, requests: Request[]): Promise<Assignment[]> {
  const { now } = transaction;
  const poolFor = ({ claim }: Request): string => poolOf(claim.settings);
  return withMembers(transaction, requests.map(poolFor), async (pools) => {
    const counted = requests.some(({ routing }) => routing === 'least-busy') ? [...pools.values()].flat() : [];
    const busy = await countTasksAt(
      transaction,
      counted.map(({ url }) => url),
    );
    const assignments = requests.map((request): Assignment => {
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
      return newRemoteTask(
        claim,
        { place: url, slot: 0, params: stringifyJson(handler === 'xxl-job' ? params : {}) },
        now,
      );
    });
    const tasks = assignments.filter((assignment) => typeof assignment !== 'string');
    await giveSlots(
      transaction,
      tasks.filter(({ handler }) => handler === 'xxl-job'),
    );
    await remoteTasksTable.insert(transaction, tasks);
    return assignments;
  });
}

function noteAll(transaction: Transaction, results: CallResult[]): Promise<undefined[]> {
  const idsWhere = (isUnderWay: boolean): number[] =>
    results.filter((each) => each.isUnderWay === isUnderWay).map(({ task }) => task.id);
  return withMembers(
    transaction,
    results.map(({ pool }) => pool),
    async (pools) => {
      for (const { pool, task, cause } of results) {
        const member = pools.get(pool)?.find(({ url }) => url === task.place);
        if (member && cause !== undefined) noteCall(member, cause, transaction.now);
      }
      await remoteTasksTable.delete(transaction, idsWhere(false));
      await followSoon(transaction, idsWhere(true));
      return [];
    },
  );
}

/** Chooses members and keeps their health. All of it is in the database, so every runner sees the same pool. */
export class MemberPicker {
  readonly assign: (request: Request) => Promise<Assignment>;
  /** Never rejects: the work has been sent, and a follower tidies up after a fault. */
  readonly note: (result: CallResult) => Promise<void>;

  constructor(store: Store) {
    const requests = new Batcher<Request, Assignment>(batchSize, (all) =>
      store.transaction((transaction) => assignAll(transaction, all)),
    );
    const results = new Batcher<CallResult, undefined>(batchSize, (all) =>
      store.transaction((transaction) => noteAll(transaction, all)),
    );
    this.assign = (request) => requests.submit(request);
    this.note = (result) => results.submit(result).catch(() => {});
  }
}
