import type { ApplyResult, Change } from '../../../schemas/belfry-file.js';
import { deliveryJobOf } from '../../../schemas/delivery.js';
import { Refusal, within } from '../../../schemas/errors.js';
import type { Access } from '../../../schemas/token.js';
import { actorOf, reaches, requireGrant, requireSight, requireUnbounded } from '../../core/access/access.js';
import type { CommandRow } from '../../core/commands/audit.js';
import { type AuditEvent, type Difference, recordAuditEvents } from '../../core/commands/audit-event.js';
import { authorizeDefinition } from '../../core/commands/authorize.js';
import { putCalendar } from '../../core/commands/calendar-changes.js';
import { checkParents } from '../../core/commands/check-parents.js';
import { byWhom } from '../../core/commands/context.js';
import { type Defined, defineJob } from '../../core/commands/define-job.js';
import { type Definition, prepareDefinition } from '../../core/commands/definition.js';
import { deleteJob } from '../../core/commands/job-commands.js';
import type { AddMode } from '../../core/commands/request.js';
import { listOfDependents } from '../../core/jobs/dependents.js';
import { JobPresenter } from '../../core/jobs/job-presenter.js';
import { eachJob } from '../../core/jobs/read-jobs.js';
import { inUnitOfWork } from '../../core/runs/settle.js';
import type { UnitOfWork } from '../../core/runs/unit-of-work.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { putChannels } from '../channels/changes.js';
import { putPool } from '../pools/pools.js';
import { putRota } from '../rotas/rotas.js';
import { DryRun } from './dry-run.js';
import type { ApplyRequest } from './schema.js';

export interface Applier extends Pick<CommandRow, 'via'> {
  access: Access;
  mode: AddMode;
}

async function under<Result>(field: string, work: Promise<Result>): Promise<Result> {
  try {
    return await work;
  } catch (error) {
    throw error instanceof Refusal ? error.under(field) : error;
  }
}

async function keysToPrune(
  { transaction }: UnitOfWork,
  { prune, jobs = [] }: ApplyRequest,
  { prefixes }: Access,
): Promise<string[]> {
  if (!prune) return [];
  const kept = new Set(jobs.map(({ key }) => key));
  const keys: string[] = [];
  for await (const { job } of eachJob(transaction, { prefix: prune, prefixes })) if (!kept.has(job)) keys.push(job);
  return keys;
}

async function orphanWarnings({ jobs }: UnitOfWork, access: Access, parent: string): Promise<string[]> {
  const all = (await jobs.followersOf([parent])).get(parent) ?? [];
  const children = listOfDependents({ jobs: all.filter((key) => reaches(access, key)).sort(), total: all.length });
  return children ? [`These jobs run after it, and will wait in vain: ${children}.`] : [];
}

async function applyIn(
  unit: UnitOfWork,
  request: ApplyRequest,
  definitions: Definition[],
  { access, via, mode }: Applier,
): Promise<ApplyResult> {
  const { now, transaction } = unit;
  const actor = actorOf(access, request.actor);
  const result: ApplyResult = {
    dryRun: request.dryRun ?? false,
    jobs: [],
    channels: [],
    calendars: [],
    pools: [],
    rotas: [],
  };
  const events: AuditEvent[] = [];
  const pruned = await keysToPrune(unit, request, access);
  const { channels = [] } = request;
  const keys = [...definitions.map(({ given }) => given.key), ...channels.map(({ name }) => deliveryJobOf(name))];
  await unit.jobs.lock([...pruned, ...keys], 'update');
  const dryRun = request.dryRun ? new DryRun(unit, result) : undefined;
  await dryRun?.begin([...pruned, ...keys], request);
  const list = (
    kind: 'channels' | 'calendars' | 'pools' | 'rotas',
    name: string,
    change: Change,
    difference: Difference,
  ): void => {
    const entry = { name, change };
    result[kind].push(entry);
    dryRun?.note(entry, difference);
  };
  // What all teams share may stand in anyone's file, as an export has it, so long as it changes nothing.
  for (const { channel: data, change, ...difference } of await putChannels(unit, channels, actor)) {
    list('channels', data.name, change, difference);
    if (change === 'unchanged') continue;
    within('channels', () => requireUnbounded(access, 'admin'));
    events.push({ type: 'channel', job: deliveryJobOf(data.name), data, result: change, ...difference });
  }
  for (const data of request.calendars ?? []) {
    const { change, ...difference } = await putCalendar(unit, data);
    list('calendars', data.name, change, difference);
    if (change === 'unchanged') continue;
    within('calendars', () => requireUnbounded(access, 'operator'));
    events.push({ type: 'calendar', data, result: change, ...difference });
  }
  for (const data of request.pools ?? []) {
    const { change, ...difference } = await putPool(transaction, data);
    list('pools', data.name, change, difference);
    if (change === 'unchanged') continue;
    within('pools', () => requireUnbounded(access, 'admin'));
    events.push({ type: 'pool', data, result: change, ...difference });
  }
  for (const [index, data] of (request.rotas ?? []).entries()) {
    const { change, ...difference } = await under(
      `rotas.${index}`,
      putRota(transaction, data, unit.runtime.settings.timezone),
    );
    list('rotas', data.name, change, difference);
    if (change === 'unchanged') continue;
    requireGrant(access, 'rotas', data.name, 'rotas');
    events.push({ type: 'rota', data, result: change, ...difference });
  }
  const outcomes: (Defined & { data: unknown; cancels?: { runs: number } })[] = [];
  for (const [index, definition] of definitions.entries()) {
    outcomes.push({
      ...(await under(`jobs.${index}`, defineJob(unit, definition, mode, { actor, sentAt: now }))),
      data: definition.given,
    });
  }
  for (const job of pruned.flatMap((key) => unit.jobs.existing(key) ?? [])) {
    const runs = await deleteJob(unit, job, byWhom(actor, now, 'pruned by apply'));
    const cancels = runs > 0 ? { runs } : undefined;
    outcomes.push({ job, change: 'deleted', difference: { replaced: job.definition }, data: {}, cancels });
  }
  // Only now, since a file may turn a dependency round.
  for (const [index, { resolved }] of definitions.entries()) {
    await under(`jobs.${index}`, checkParents(unit, resolved));
  }
  await unit.save();
  const presenter = new JobPresenter(transaction, now, unit.runtime.settings, unit.jobs.calendars);
  for (const { job, change, difference, data, cancels } of outcomes) {
    const type = change === 'deleted' ? 'delete' : 'add';
    const warnings = type === 'add' ? await presenter.warnings(job) : await orphanWarnings(unit, access, job.job);
    const entry = { key: job.job, change, warnings, cancels };
    result.jobs.push(entry);
    dryRun?.note(entry, difference);
    if (change !== 'unchanged') events.push({ type, job: job.job, data, result: change, ...difference });
  }
  await recordAuditEvents(transaction, { actor, via }, events, now);
  if (dryRun) throw await dryRun.end();
  return result;
}

/** Applies a belfry file whole, or refuses it and applies nothing. */
export async function applyFile(runtime: Runtime, request: ApplyRequest, applier: Applier): Promise<ApplyResult> {
  const { access } = applier;
  for (const { name } of request.channels ?? []) requireSight(access, 'channels', name, 'channels');
  for (const { name } of request.pools ?? []) requireSight(access, 'pools', name, 'pools');
  for (const { name } of request.rotas ?? []) requireSight(access, 'rotas', name, 'rotas');
  const definitions: Definition[] = [];
  for (const [index, job] of (request.jobs ?? []).entries()) {
    within(`jobs.${index}`, () => authorizeDefinition(access, job));
    definitions.push(await under(`jobs.${index}`, prepareDefinition(runtime, job)));
  }
  try {
    return await inUnitOfWork(runtime, (unit) => applyIn(unit, request, definitions, applier));
  } catch (error) {
    if (error instanceof DryRun) return error.report();
    throw error;
  }
}
