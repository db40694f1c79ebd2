import { z } from 'zod';
import { namedChangeSchema } from '../../../schemas/belfry-file.js';
import { type Refusal, refusal } from '../../../schemas/errors.js';
import { fields, parse } from '../../../schemas/fields.js';
import { heartbeatSchema, memberUrl, poolBodySchema, poolName, poolStatusSchema } from '../../../schemas/pool.js';
import { requireGrant, requireSight, sees } from '../../../shared/core/access/access.js';
import type { AuditEvent } from '../../../shared/core/commands/audit-event.js';
import { applyFile } from '../../../shared/features/belfry-file/apply.js';
import { deletePool, poolNames, poolStatuses, register, withdraw } from '../../../shared/features/pools/pools.js';
import { limit, pageSchema, type Route, recordCall, route } from '../route.js';

const path = z.object({ name: poolName });
const membership = z.object({ pool: z.string(), url: z.string(), changed: z.boolean() });

function noSuchPool(name: string): Refusal {
  return refusal('not-found', 'name', `there is no pool "${name}"; list its members, or have one register`);
}

export const poolRoutes: Route[] = [
  route({
    operationId: 'listPools',
    method: 'GET',
    url: '/pools',
    summary: 'List pools by name, each with its members.',
    query: fields({ limit, cursor: poolName.optional() }),
    response: pageSchema(poolStatusSchema),
    handle: async ({ runtime: { store }, access, query: { limit: size, cursor = '' } }) => {
      const names = (await poolNames(store)).filter((name) => name > cursor && sees(access, 'pools', name));
      return {
        items: await poolStatuses(store, names.slice(0, size)),
        nextCursor: names[size] ? names[size - 1] : null,
      };
    },
  }),
  route({
    operationId: 'getPool',
    method: 'GET',
    url: '/pools/{name}',
    summary: 'Read a pool with its members.',
    path,
    response: poolStatusSchema,
    handle: async ({ runtime, access, path: { name } }) => {
      requireSight(access, 'pools', name, 'name');
      const [pool] = await poolStatuses(runtime.store, [name]);
      if (!pool) throw noSuchPool(name);
      return pool;
    },
  }),
  route({
    operationId: 'putPool',
    method: 'PUT',
    url: '/pools/{name}',
    summary: "Make a pool's listed members match. Those that registered stay.",
    path,
    // A listed member may be sent the XXL-JOB token.
    role: 'admin',
    isShared: true,
    body: poolBodySchema,
    response: namedChangeSchema,
    handle: async ({ runtime, access, path: { name }, json }) => {
      const pool = parse(poolBodySchema, json());
      if ((pool.name ?? name) !== name) throw refusal('invalid', 'name', 'must match the path, or be left out');
      const request = { pools: [{ ...pool, name }] };
      return (await applyFile(runtime, request, { access, via: 'http', mode: 'replace' })).pools[0];
    },
  }),
  route({
    operationId: 'deletePool',
    method: 'DELETE',
    url: '/pools/{name}',
    summary: 'Forget every member of a pool. A heartbeat brings one back.',
    path,
    role: 'admin',
    isShared: true,
    response: namedChangeSchema,
    handle: (call) =>
      call.runtime.store.transaction(async (transaction) => {
        const members = await deletePool(transaction, call.path.name);
        if (members.length === 0) throw noSuchPool(call.path.name);
        const event: AuditEvent = {
          type: 'pool',
          data: call.path,
          replaced: JSON.stringify(members),
          result: 'deleted',
        };
        await recordCall(call, transaction, event, transaction.now);
        return { ...call.path, change: 'deleted' };
      }),
  }),
  route({
    operationId: 'registerPoolMember',
    method: 'POST',
    url: '/pools/{name}/members',
    summary: 'Register a member. The same call is its heartbeat.',
    path,
    action: 'register-member',
    body: heartbeatSchema,
    response: membership,
    handle: (call) => {
      const { name: pool } = call.path;
      requireGrant(call.access, 'pools', pool, 'name');
      const heartbeat = parse(heartbeatSchema, call.json());
      return call.runtime.store.transaction(async (transaction) => {
        const changed = await register(transaction, pool, 'registered', heartbeat);
        const event: AuditEvent = { type: 'register-member', data: { pool, ...heartbeat }, result: 'created' };
        if (changed) await recordCall(call, transaction, event, transaction.now);
        return { pool, url: heartbeat.url, changed };
      });
    },
  }),
  route({
    operationId: 'removePoolMember',
    method: 'DELETE',
    url: '/pools/{name}/members',
    summary: 'Take a registered member out at once, as when it shuts down.',
    path,
    query: fields({ url: memberUrl }),
    action: 'withdraw-member',
    response: membership,
    handle: (call) => {
      const member = { pool: call.path.name, url: call.query.url };
      requireGrant(call.access, 'pools', member.pool, 'name');
      return call.runtime.store.transaction(async (transaction) => {
        const changed = await withdraw(transaction, member.pool, 'registered', member.url);
        if (changed)
          await recordCall(
            call,
            transaction,
            { type: 'withdraw-member', data: member, result: 'deleted' },
            transaction.now,
          );
        return { ...member, changed };
      });
    },
  }),
];
