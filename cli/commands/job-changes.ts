import type { Command } from 'commander';
import type { CanaryComparison, CanarySide } from '../../schemas/canary.js';
import { jobKey } from '../../schemas/fields.js';
import { formatDuration } from '../../schemas/time.js';
import type { JobVersion, VersionDiff } from '../../schemas/version.js';
import { type CommonOptions, checked, own, positiveNumber, verb } from '../arguments.js';
import { fieldLines } from '../output/changes.js';
import { printPage } from '../output/page.js';
import { print, printWarnings } from '../output/print.js';
import { align, remark, table } from '../output/table.js';
import { showTime } from '../output/time.js';
import { connect } from '../server.js';

function pathOf(key: string): string {
  return `/jobs/${checked('job', jobKey, key)}`;
}

function summaryOf({ version, restores, fields }: JobVersion): string | null {
  const names = fields?.map(({ field }) => field).join(', ');
  if (restores !== null) return `rollback to ${restores}${names ? `: ${names}` : ''}`;
  return version === 1 ? 'created' : names || null;
}

function versionTable(versions: JobVersion[]): string {
  return table(versions, {
    VERSION: ({ version }) => version,
    SAVED: ({ savedAt }) => showTime(savedAt),
    BY: ({ savedBy }) => savedBy,
    CHANGED: (version) => remark(summaryOf(version)),
  });
}

async function versions(key: string, options: CommonOptions): Promise<void> {
  printPage(options, await connect(options).list<JobVersion>(`${pathOf(key)}/versions`, {}), 'versions', versionTable);
}

function diffInWords({ from, to, fields }: VersionDiff): string {
  if (fields.length === 0) return `Nothing differs between version ${from} and version ${to}.`;
  return [`From version ${from} to ${to}:`, ...fieldLines(fields)].join('\n  ');
}

async function diff(key: string, options: CommonOptions & { from?: number; to?: number }): Promise<void> {
  print(options, await connect(options).get<VersionDiff>(`${pathOf(key)}/diff`, own(options)), diffInWords);
}

async function rollback(key: string, options: CommonOptions & { version?: number; reason?: string }): Promise<void> {
  const server = connect(options);
  const job = await server.command('rollback', key, own(options));
  const showsFields = job.changed && !options.json;
  // The rollback is done by now, so a failure here only shows less.
  const latest = showsFields
    ? await server.list<JobVersion>(`${pathOf(key)}/versions`, {}, 1).catch(() => undefined)
    : undefined;
  const made = latest?.items.find(({ version }) => version === job.version);
  print(options, job, ({ changed, version, state }) => {
    if (!changed) return `${key} already has that definition.`;
    const target = made ? ` to version ${made.restores}` : '';
    const halted = state === 'active' ? '' : ` It is ${state}; "belfry job start ${key}" starts it.`;
    return [`Rolled ${key} back${target}, as version ${version}.${halted}`, ...fieldLines(made?.fields ?? [])].join(
      '\n  ',
    );
  });
  printWarnings(job.warnings);
}

function comparisonInWords({ percent, since, isSample, stable, canary }: CanaryComparison): string {
  const took = (millis: number | null): string | null => (millis === null ? null : formatDuration(millis));
  const counted =
    (field: keyof CanarySide) =>
    (side: CanarySide): string => {
      const all = side.succeeded + side.failed + side.retrying + side.unconfirmed;
      return side[field] === 0 ? '0' : `${side[field]} (${Number(((100 * Number(side[field])) / all).toFixed(1))}%)`;
    };
  const measures: Record<string, (side: CanarySide) => string | null> = {
    Succeeded: counted('succeeded'),
    Failed: counted('failed'),
    Retrying: counted('retrying'),
    Unconfirmed: counted('unconfirmed'),
    'Needed a retry': counted('retried'),
    'Median duration': ({ medianMs }) => took(medianMs),
    '95th percentile': ({ p95Ms }) => took(p95Ms),
  };
  const rows = Object.entries(measures).map(([name, of]) => [name, of(stable), of(canary)]);
  const runs = `${isSample ? 'The newest runs' : 'Runs'} since ${showTime(since)}`;
  return `The canary takes ${percent}% of the keys. ${runs}:\n\n${align([['', 'STABLE', 'CANARY'], ...rows])}`;
}

async function showCanary(key: string, options: CommonOptions): Promise<void> {
  print(options, await connect(options).get<CanaryComparison>(`${pathOf(key)}/canary`), comparisonInWords);
}

function endCanary(ending: 'promote' | 'drop'): (key: string, options: CommonOptions) => Promise<void> {
  return async (key, options) => {
    const job = await connect(options).command(`${ending}-canary`, key, {});
    const done = ending === 'promote' ? 'Promoted' : 'Dropped';
    print(
      options,
      job,
      ({ version }) => `${done} the canary of ${key}, as version ${version}. If the job is in a file, change that too.`,
    );
    printWarnings(job.warnings);
  };
}

export function registerJobChanges(job: Command): void {
  verb(job, 'versions <job>', "list a job's versions, with who saved each and what it changed").action(versions);
  verb(job, 'diff <job>', 'show the fields in which two versions differ')
    .option('--from <version>', 'default: the one before --to', positiveNumber)
    .option('--to <version>', 'default: the current one', positiveNumber)
    .action(diff);
  verb(job, 'rollback <job>', 'save an earlier version again, or bring a deleted job back')
    .option('--version <version>', "default: the one before the current one, or a deleted job's last", positiveNumber)
    .option('--reason <text>', 'why, for the audit')
    .action(rollback);
  const canary = job.command('canary').description("compare a job's canary with its other runs, and end it");
  verb(canary, 'show <job>', "show both sides' outcomes and durations").action(showCanary);
  verb(canary, 'promote <job>', "make the canary's changes for every key").action(endCanary('promote'));
  verb(canary, 'drop <job>', 'remove the canary, and keep the job as it is').action(endCanary('drop'));
}
