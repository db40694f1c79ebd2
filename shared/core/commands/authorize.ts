import { type Command, namesRun } from '../../../schemas/command.js';
import { within } from '../../../schemas/errors.js';
import { alertChannelsOf, destinationsOf, type JobDefinition, poolOf } from '../../../schemas/job.js';
import { isRecord, stringifyJson } from '../../../schemas/json.js';
import { secretReference } from '../../../schemas/secret-reference.js';
import type { Access } from '../../../schemas/token.js';
import { forbidden, requireGrant, requireJob, requireRole } from '../access/access.js';

/** Whether the job would act with the rights of the machine that runs it. */
function usesHostRights({ handler, params }: JobDefinition): boolean {
  const isOwnCluster = (cluster: unknown): unknown => isRecord(cluster) && (cluster.context || cluster.serviceAccount);
  if (handler === 'k8s-job') return !params?.cluster || Boolean(isOwnCluster(params.cluster));
  return handler === 'shell' || (handler === 'k8s-snapshot' && [params?.clusters].flat().some(isOwnCluster));
}

/** Judges the whole definition and not the change, since a new `url` would send an admin's secret elsewhere. */
export function authorizeDefinition(access: Access, definition: JobDefinition): void {
  const { key, handler, params = {}, trigger: { event, after } = {} } = definition;
  requireJob(access, key, 'key');
  if (usesHostRights(definition) && access.role !== 'admin') {
    throw forbidden(access, 'handler', `is not an admin's, and this ${handler} job would have its worker's own rights`);
  }
  for (const parent of after?.jobs ?? []) requireJob(access, parent, 'trigger.after.jobs');
  if (event) requireGrant(access, 'topics', event.topic, 'trigger.event.topic');
  if (event?.cancelOn) requireGrant(access, 'topics', event.cancelOn.topic, 'trigger.event.cancelOn.topic');
  if (handler === 'publish') requireGrant(access, 'topics', String(params.topic), 'params.topic');
  const pool = poolOf(definition);
  if (pool) requireGrant(access, 'pools', pool, 'params');
  for (const [, name = ''] of stringifyJson(params).matchAll(secretReference))
    requireGrant(access, 'secrets', name, 'params');
  for (const { channel, list } of destinationsOf(definition)) {
    if (typeof channel === 'string') requireGrant(access, 'channels', channel, 'params');
    if (typeof list === 'string') requireGrant(access, 'lists', list, 'params');
  }
  for (const channel of alertChannelsOf(definition)) requireGrant(access, 'channels', channel, 'owner.channel');
}

/** A command that names a run is judged further once that run is read. */
export function authorizeCommand(access: Access, command: Command): void {
  requireRole(access, 'operator');
  if (!namesRun(command)) requireJob(access, command.job);
  if (command.type === 'add') within('data', () => authorizeDefinition(access, { ...command.data, key: command.job }));
}
