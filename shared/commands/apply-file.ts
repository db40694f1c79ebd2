import { randomUUID } from 'node:crypto';
import type { ApplyRequest, ApplyResult, Change } from '../../schemas/belfry-file.js';
import { deliveryJobOf } from '../../schemas/delivery.js';
import { Refusal } from '../../schemas/errors.js';
import { stringifyJson } from '../../schemas/json.js';
import { type CommandRow, commandsTable } from '../audit/audit.js';
import { checkNoCycle } from '../jobs/check.js';
import { JobPresenter } from '../jobs/job-presenter.js';
import { eachJob } from '../jobs/read-jobs.js';
import type { Ledger } from '../runs/ledger.js';
import { inLedger } from '../runs/settle.js';
import type { Runtime } from '../runtime/runtime.js';
import { digestOf } from '../store/digest.js';
import { putCalendar } from './calendar-changes.js';
import { putChannels } from './channel-changes.js';
import { byWhom } from './context.js';
import { type Defined, defineJob } from './define-job.js';
import { type Definition, prepareDefinition } from './definition.js';
import { deleteJob } from './job-commands.js';
import type { AddMode } from './order.js';

export interface Applier extends Pick<CommandRow, 'actor' | 'via'> {
  mode: AddMode;
}

/** Thrown to roll a dry run back. */
class DryRun {
  constructor(readonly result: ApplyResult) {}
}

async function forJob<Result>(index: number, work: Promise<Result>): Promise<Result> {
  try {
    return await work;
  } catch (error) {
    throw error instanceof Refusal ? error.under(`jobs.${index}`) : error;
  }
}

/** The audit entry of a change that was not a command. */
export function auditRow(
  { actor, via }: Pick<Applier, 'actor' | 'via'>,
  { type, job, data, replaced }: { type: string; job: string | null; data: unknown; replaced?: string | undefined },
  change: Change,
  now: number,
): CommandRow {
  const commandId = randomUUID();
  const reply = stringifyJson({ commandId, actor, job, ok: true, result: { change } });
  const texts = { data: stringifyJson(data), replaced: replaced ?? null, reply };
  const identity = digestOf(actor, commandId);
  return { id: 0, identity, bodyHash: '', actor, commandId, type, job, via, ...texts, appliedAt: now, keptFrom: now };
}

async function keysToPrune({ transaction }: Ledger, { prune, jobs = [] }: ApplyRequest): Promise<string[]> {
  if (!prune) return [];
  const kept = new Set(jobs.map(({ key }) => key));
  const keys: string[] = [];
  for await (const { job } of eachJob(transaction, { prefix: prune })) if (!kept.has(job)) keys.push(job);
  return keys;
}

async function applyIn(
  ledger: Ledger,
  request: ApplyRequest,
  definitions: Definition[],
  applier: Applier,
): Promise<ApplyResult> {
  const { now, transaction } = ledger;
  const result: ApplyResult = { dryRun: request.dryRun ?? false, jobs: [], channels: [], calendars: [] };
  const audit: CommandRow[] = [];
  const pruned = await keysToPrune(ledger, request);
  const { channels = [] } = request;
  const keys = [...definitions.map(({ given }) => given.key), ...channels.map(({ name }) => deliveryJobOf(name))];
  await ledger.jobs.lock([...pruned, ...keys], 'update');
  for (const { channel: data, change, replaced } of await putChannels(ledger, channels, applier.actor)) {
    result.channels.push({ name: data.name, change });
    const entry = { type: 'channel', job: deliveryJobOf(data.name), data, replaced };
    if (change !== 'unchanged') audit.push(auditRow(applier, entry, change, now));
  }
  for (const data of request.calendars ?? []) {
    const change = await putCalendar(ledger, data);
    result.calendars.push({ name: data.name, change });
    if (change !== 'unchanged') audit.push(auditRow(applier, { type: 'calendar', job: null, data }, change, now));
  }
  const outcomes: (Defined & { data: unknown })[] = [];
  for (const [index, definition] of definitions.entries()) {
    const sender = { actor: applier.actor, sentAt: now };
    outcomes.push({
      ...(await forJob(index, defineJob(ledger, definition, applier.mode, sender))),
      data: definition.given,
    });
  }
  for (const job of pruned.flatMap((key) => ledger.jobs.existing(key) ?? [])) {
    await deleteJob(ledger, job, byWhom(applier.actor, now, 'pruned by apply'));
    outcomes.push({ job, change: 'deleted', replaced: job.definition, data: {} });
  }
  // Only now, since a file may turn a dependency round.
  for (const [index, { resolved }] of definitions.entries()) {
    await forJob(index, checkNoCycle(ledger.jobs, resolved.key, resolved.trigger?.after?.jobs ?? []));
  }
  await ledger.save();
  const presenter = new JobPresenter(transaction, now, ledger.jobs.calendars);
  for (const { job, change, replaced, data } of outcomes) {
    const type = change === 'deleted' ? 'delete' : 'add';
    result.jobs.push({ key: job.job, change, warnings: type === 'add' ? await presenter.warnings(job) : [] });
    if (change !== 'unchanged') audit.push(auditRow(applier, { type, job: job.job, data, replaced }, change, now));
  }
  await commandsTable.insert(transaction, audit);
  if (result.dryRun) throw new DryRun(result);
  return result;
}

/** Applies a belfry file whole, or refuses it and applies nothing. */
export async function applyFile(runtime: Runtime, request: ApplyRequest, applier: Applier): Promise<ApplyResult> {
  const definitions: Definition[] = [];
  for (const [index, job] of (request.jobs ?? []).entries()) {
    definitions.push(await forJob(index, prepareDefinition(runtime, job)));
  }
  try {
    return await inLedger(runtime, (ledger) => applyIn(ledger, request, definitions, applier));
  } catch (error) {
    if (error instanceof DryRun) return error.result;
    throw error;
  }
}
