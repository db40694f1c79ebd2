import type { Message } from '../../../schemas/delivery.js';
import { Refusal } from '../../../schemas/errors.js';
import type { JobSettings } from '../../../schemas/job.js';
import { boundedJson, isRecord } from '../../../schemas/json.js';
import { limits } from '../../../schemas/limits.js';
import type { EditionParams, Language, ReportKind } from '../../../schemas/report.js';
import { localDate } from '../../base/schedule/zone.js';
import { asTitle } from '../../base/templates/markup.js';
import type { RunContext, SpawnRequest } from '../../core/handlers/handler.js';
import { attemptOf } from '../../core/worker/attempt.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { spawnDeliveries } from '../channels/send.js';
import type { ReportMessage } from './reports.js';
import { latestReport, type ReportRow, reportsTable } from './reports.js';

/** An edition's title, language and date. */
export interface EditionInfo {
  title: string;
  language: Language;
  plannedAt: number;
  timezone: string;
  /** The date of the planned time in that zone. */
  day: string;
}

export interface Edition {
  message: ReportMessage & Required<Pick<Message, 'mail'>>;
  /** Served with the report, for programs. */
  items: unknown[];
  /** What later editions must not repeat. */
  marks?: string[];
}

/** The part of a run's output that tells of its edition. */
export interface Published {
  report: string | null;
  /** How many the edition has. Those that were made before are not made again. */
  deliveries: { made: number };
  /** Why each destination that gets nothing does not. */
  undeliverable?: string[];
  note?: string;
}

export function editionInfoOf(
  { key, name, trigger }: Pick<JobSettings, 'key' | 'name' | 'trigger'>,
  params: EditionParams,
  plannedAt: number,
  defaultZone = 'UTC',
): EditionInfo {
  const title = asTitle(params.title ?? name ?? key);
  const timezone = trigger?.timezone ?? defaultZone;
  const language = params.language ?? (/\p{Script=Han}/u.test(title) ? 'zh' : 'en');
  return { title, language, plannedAt, timezone, day: localDate(plannedAt, timezone) };
}

export function editionInfoOfRun({ settings }: Runtime, run: RunContext, params: EditionParams): EditionInfo {
  return editionInfoOf(attemptOf(run).claim.settings, params, run.scheduledFor.getTime(), settings.timezone);
}

/** A destination that cannot be served holds up no other. If none can, this rejects, and the stories are kept for a retry. */
async function deliver(
  { store }: Runtime,
  run: RunContext,
  { deliver: destinations = [] }: EditionParams,
  report: number,
): Promise<Pick<Published, 'deliveries' | 'undeliverable'>> {
  // Destinations may overlap, as two lists do that share a reader.
  const asked = new Set<string>();
  const spawn = (request: SpawnRequest): void => {
    const delivery = `${request.job} ${request.key}`;
    if (!asked.has(delivery)) run.spawn(request);
    asked.add(delivery);
  };
  const refusals: Refusal[] = [];
  for (const [index, destination] of destinations.entries()) {
    await spawnDeliveries({ id: run.id, spawn }, store, destination, report).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      refusals.push(error.under(`deliver.${index}`));
    });
  }
  const deliveries = { made: asked.size };
  if (!refusals[0]) return { deliveries };
  if (refusals.length === destinations.length) throw refusals[0];
  const undeliverable = refusals.map((each) => each.under('params').message);
  for (const message of undeliverable) run.log(message, 'warn');
  return { deliveries, undeliverable };
}

/** The edition that does this run's duty already: for a manual run its day's, for a retry one of that day made since. */
async function existingEdition(
  { store }: Runtime,
  { job, source, input, attempt }: RunContext,
  { day, plannedAt }: EditionInfo,
): Promise<ReportRow | undefined> {
  if (isRecord(input) && input.newEdition === true) return undefined;
  const latest = await latestReport(store, job, day);
  return source === 'manual' || (attempt > 1 && latest && latest.plannedAt >= plannedAt) ? latest : undefined;
}

/**
 * Has an edition built, and stores it with its deliveries in the transaction that stores the run's success. Where
 * an edition stands, it sends what is missing of that instead.
 */
export async function publishEdition(
  runtime: Runtime,
  run: RunContext,
  params: EditionParams,
  build: (info: EditionInfo) => Promise<Edition | undefined>,
): Promise<Published> {
  const { store } = runtime;
  const attempt = attemptOf(run);
  const info = editionInfoOfRun(runtime, run, params);
  const { job } = run;
  const { day, plannedAt } = info;
  // Read before all that the edition is built from, so that one stored meanwhile is noticed.
  const previous = await latestReport(store, job);
  const sameDay = await existingEdition(runtime, run, info);
  if (sameDay) {
    const note = `${day} has its edition, so only what is missing is sent. For another, give the input {"newEdition":true}.`;
    return { report: String(sameDay.id), ...(await deliver(runtime, run, params, sameDay.id)), note };
  }
  const built = await build(info);
  if (!built) return { report: null, deliveries: { made: 0 }, note: 'There was nothing to send.' };
  const stored = (value: unknown): string => attempt.secrets.redactJson(boundedJson(value, limits.reportBytes));
  const row: Omit<ReportRow, 'createdAt'> = {
    id: Number(run.id),
    job,
    edition: (previous?.edition ?? 0) + 1,
    kind: attempt.claim.settings.handler as ReportKind,
    day,
    title: attempt.secrets.redact(built.message.title),
    plannedAt,
    message: stored(built.message),
    items: stored(built.items),
    marks: JSON.stringify(built.marks ?? []),
  };
  attempt.alsoStore = async (transaction) => {
    if ((await latestReport(transaction, job))?.id !== previous?.id) return 'Another run stored an edition meanwhile';
    await reportsTable.insert(transaction, [{ ...row, createdAt: transaction.now }]);
    return undefined;
  };
  return { report: run.id, ...(await deliver(runtime, run, params, row.id)) };
}
