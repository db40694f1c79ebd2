import { within } from '../../../schemas/errors.js';
import { checkTemplate } from '../../base/templates/liquid.js';
import type { HandlerDescriptor } from '../../core/handlers/descriptor.js';
import { describeHandler } from '../../core/handlers/descriptor.js';
import { showsInput } from '../../core/handlers/template-scope.js';
import type { Database } from '../../platform/store/store.js';
import { checkRequest, requestUsesInput, requestWarnings, sendingRequests } from '../http/descriptor.js';
import { shownRequest } from '../http/request.js';
import { RequestTemplates } from '../http/templates.js';
import type { MemberRow } from './members.js';
import { candidatesAmong, poolOf, readMembers, serves, whyNoMember } from './members.js';
import { poolParamsSchema } from './params.js';

async function membersOf(database: Database, pool: string): Promise<MemberRow[]> {
  return (await readMembers(database, [pool])).get(pool) ?? [];
}

/** What the handlers that send their runs to a pool have in common. */
export const onPool: Required<Pick<HandlerDescriptor, 'resources' | 'warnings' | 'broadcastTargets'>> = {
  resources: (job) => (poolOf(job) ? [{ kind: 'pools', name: poolOf(job), field: 'params' }] : []),
  warnings: async (settings, { database, now, cached }) => {
    const [name, { handler }] = [poolOf(settings), settings];
    const members = await cached(`pool ${name}`, () => membersOf(database, name));
    return candidatesAmong(members, handler, now).length > 0 ? [] : [`${whyNoMember(name, members, handler)}.`];
  },
  broadcastTargets: async (settings, database, now) => {
    const members = (await membersOf(database, poolOf(settings))).filter((each) => serves(each, settings.handler));
    const candidates = candidatesAmong(members, settings.handler, now);
    // All are silent after an outage of Belfry's own. Each shard then waits for its member's next heartbeat.
    return (candidates.length > 0 ? candidates : members).map(({ url }) => url);
  },
};

export const pool = describeHandler({
  name: 'pool',
  service: 'runner',
  params: poolParamsSchema,
  implementation: () => import('./handler.js'),
  ...onPool,
  ...sendingRequests,
  warnings: async (settings, context) => [...(await onPool.warnings(settings, context)), ...requestWarnings(settings)],
  check: (params) => {
    checkRequest(params);
    within('params.hashKey', () => checkTemplate(params.hashKey ?? ''));
  },
  previewRequest: (params, run, timezone) => {
    const templates = new RequestTemplates(run, timezone, String);
    return {
      pool: params.pool,
      url: templates.path(params.path ?? '') || '/',
      ...shownRequest(run, params, templates),
    };
  },
  usesInput: (settings) => requestUsesInput(settings) || showsInput(settings.params.hashKey),
});
