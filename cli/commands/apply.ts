import { statSync } from 'node:fs';
import type { Command } from 'commander';
import type { ApplyResult } from '../../schemas/belfry-file.js';
import { Refusal } from '../../schemas/errors.js';
import type { Job } from '../../schemas/job.js';
import { stringifyJson } from '../../schemas/json.js';
import { describeBytes, limits } from '../../schemas/limits.js';
import type { BelfryFile } from '../../shared/features/belfry-file/schema.js';
import { type CommonOptions, verb } from '../arguments.js';
import { readBelfryFiles } from '../merge-files.js';
import { applyInWords } from '../output/changes.js';
import { print, printLine, printWarnings } from '../output/print.js';
import { remark } from '../output/table.js';
import { showTime } from '../output/time.js';
import { warningsOfJobs } from '../output/warnings.js';
import { connect, type Server } from '../server.js';
import { escapeReferences } from '../yaml/scalars.js';
import { toYaml } from '../yaml/write.js';

interface ApplyOptions extends CommonOptions {
  dryRun?: boolean;
  prune?: string;
}

// Each costs a request, and nobody reads more.
const mostSchedulesShown = 50;

/** The schedule of each job that was saved. The file is applied by now, so a failure here only shows less. */
async function schedulesOf(server: Server, { dryRun, jobs }: ApplyResult): Promise<Map<string, string[]>> {
  const saved = dryRun ? [] : jobs.filter(({ change }) => change === 'created' || change === 'updated');
  const reads = saved.slice(0, mostSchedulesShown).map(({ key }) => server.get<Job>(`/jobs/${key}`));
  const found = (await Promise.allSettled(reads)).flatMap((read) => (read.status === 'fulfilled' ? read.value : []));
  return new Map(
    found.map(({ key, description, nextFireAt, trigger }) => [
      key,
      [`${remark(description)}`, nextFireAt ? `next ${showTime(nextFireAt, trigger?.timezone)}` : ''],
    ]),
  );
}

async function apply(paths: string[], options: ApplyOptions): Promise<void> {
  // As in "--prune *.yaml", which would leave the first file out.
  if (options.prune && statSync(options.prune, { throwIfNoEntry: false })?.isFile())
    throw new Error(`--prune needs a prefix of job keys, such as "billing.", but ${options.prune} is a file`);
  const { file, locate } = readBelfryFiles(paths, process.env);
  const server = connect(options);
  const request = { ...file, dryRun: options.dryRun, prune: options.prune, actor: server.actor };
  const result = await server.post<ApplyResult>('/apply', request).catch((error: unknown) => {
    throw error instanceof Refusal && error.issues[0]?.field !== 'prune' ? locate(error) : error;
  });
  const schedules = options.json ? new Map() : await schedulesOf(server, result);
  print(options, result, () => applyInWords(result, schedules));
  printWarnings(warningsOfJobs(result.jobs));
}

async function exportFile(prefix: string | undefined, options: CommonOptions): Promise<void> {
  const stored = await connect(options).get<BelfryFile>('/export', { prefix });
  const file = escapeReferences(stored);
  const text = options.json ? stringifyJson(file, 2) : toYaml(file);
  printLine(text);
  if (Number(stored.jobs?.length) > limits.jobsPerFile || Buffer.byteLength(text) >= limits.batchBytes) {
    const most = `${limits.jobsPerFile} jobs and ${describeBytes(limits.batchBytes)}`;
    printWarnings([`One apply takes up to ${most}, and this is more. Export it in parts, by prefix.`]);
  }
}

export function registerApply(program: Command): void {
  verb(
    program,
    'apply <files...>',
    "make the server's jobs, channels, calendars, pools and rotas match belfry files: all of them, or none",
  )
    .option('--dry-run', 'show each field and fire time that would change, and change nothing')
    .option('--prune <prefix>', 'delete the jobs with this key prefix that no file has')
    .action(apply);
  verb(program, 'export [prefix]', 'print jobs, channels, calendars, pools and rotas as a belfry file').action(
    exportFile,
  );
}
