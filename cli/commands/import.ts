import { type Command, InvalidArgumentError } from 'commander';
import { messageOf, Refusal } from '../../schemas/errors.js';
import { decodeText } from '../../schemas/json.js';
import { canonicalZone } from '../../shared/base/schedule/zone.js';
import { fileArgument } from '../arguments.js';
import { type CronJobOptions, importCronJobs } from '../import/cronjob.js';
import { type CrontabOptions, decodeCrontab, importCrontab } from '../import/crontab.js';
import { ImportedJobs } from '../import/imported-jobs.js';
import { importXxlJobs } from '../import/xxl-job.js';
import { readXxlTables } from '../import/xxl-job-tables.js';
import { type OutputOptions, print, printNotice } from '../output/print.js';
import { count, oneLine } from '../output/text.js';
import { escapeReferences } from '../yaml/scalars.js';
import { toYaml } from '../yaml/write.js';

type ImportOptions = OutputOptions & CrontabOptions & CronJobOptions & { prefix: string };

function keyPrefix(text: string): string {
  if (/^(?:[A-Za-z0-9][\w.-]{0,19})?$/.test(text) && !text.startsWith('belfry.')) return text;
  throw new InvalidArgumentError('It must be up to 20 letters, digits, dots, dashes or underscores, and not belfry.');
}

/** The file goes to standard output, and all that is said of it to standard error. */
function finish(imported: ImportedJobs, options: OutputOptions, label: (position?: number) => string): void {
  const remarks = imported.remarks.toSorted(
    (left, right) => (left.position ?? Infinity) - (right.position ?? Infinity) || 0,
  );
  for (const { position, text } of remarks) printNotice(oneLine(`${label(position)}: ${text}`));
  const file = imported.file();
  if (file.jobs.length === 0) throw new Error(`${label()} holds no job that can be imported`);
  print(options, escapeReferences(file), toYaml);
  printNotice(
    `Imported ${count(file.jobs.length, 'job')}, stopped.${imported.omitted > 0 ? ` Left out: ${imported.omitted}.` : ''}`,
  );
}

function fromFile(
  decode: (bytes: Uint8Array) => string,
  read: (text: string, imported: ImportedJobs, options: ImportOptions) => void,
): (path: string, options: ImportOptions) => Promise<void> {
  return async (path, options) => {
    const label = (position?: number | string): string =>
      [path === '-' ? 'stdin' : path, position || []].flat().join(':');
    const imported = new ImportedJobs(options.prefix);
    const timezone = options.timezone && canonicalZone(options.timezone);
    const bytes = await fileArgument('source', path);
    try {
      read(decode(bytes).replace(/\r\n?/g, '\n'), imported, { ...options, timezone });
    } catch (error) {
      const [issue] = error instanceof Refusal ? error.issues : [];
      throw new Error(`${label(issue?.field)}: ${issue?.message ?? messageOf(error)}`);
    }
    finish(imported, options, label);
  };
}

async function fromXxlJob(address: string, options: ImportOptions): Promise<void> {
  const timezone = canonicalZone(options.timezone ?? '');
  const imported = new ImportedJobs(options.prefix);
  importXxlJobs(await readXxlTables(address, process.env.MYSQL_PWD), imported, timezone);
  finish(imported, options, (id) => (id ? `job ${id}` : 'XXL-JOB'));
}

export function registerImport(program: Command): void {
  const parent = program.command('import').description("print another scheduler's jobs as a belfry file, all stopped");
  const source = (usage: string, description: string, prefix: string): Command =>
    parent
      .command(usage)
      .description(description)
      .option('--json', 'print JSON, for scripts')
      .option('--prefix <text>', 'starts every key', keyPrefix, prefix);
  source('crontab <file>', 'read a crontab, or - for standard input', 'cron.')
    .option('--system', 'its lines name a user, as in /etc/crontab and /etc/cron.d')
    .option('--timezone <zone>', "the machine's zone, for lines with no CRON_TZ (default: UTC)")
    .action(fromFile(decodeCrontab, importCrontab));
  source('cronjob <file>', 'read Kubernetes manifests, or - for standard input', 'k8s.')
    .option('--timezone <zone>', "the control plane's zone, for those with no timeZone (default: UTC)")
    .option('--context <name>', "run them in this context of BELFRY_KUBECONFIG (default: the runner's own cluster)")
    .action(fromFile(decodeText, importCronJobs));
  source('xxl-job <mysql-url>', "read XXL-JOB's database. The password may be in MYSQL_PWD", 'xxl.')
    .requiredOption('--timezone <zone>', "the zone of the admin's JVM, which XXL-JOB does not store")
    .action(fromXxlJob);
}
