import { hash } from 'node:crypto';
import { refusal } from '../../schemas/errors.js';
import { canonicalJson, linesNotUtf8 } from '../../schemas/json.js';
import { truncate } from '../../schemas/limits.js';
import { type Entry, readEntry } from './crontab-entry.js';
import { type ImportedJobs, noRetryOrTimeout, slugOf } from './imported-jobs.js';

export interface CrontabOptions {
  /** Its lines have a user before the command. */
  system?: boolean | undefined;
  timezone?: string | undefined;
}

const assignment = /^(?:(['"])(.+?)\1|([^\s=]+))\s*=\s*(.*)$/s;
const wrappers = /^(?:env|nice|nohup|sudo|exec|test|python[\d.]*|php|perl|ruby|node|(?:ba)?sh)$/;
const noMail = "is not carried over: output goes to the run's log, and failures to the job's owner";

/** The variables that cron itself acts on, with what is to be said of each. Commands get them too. */
const settings = new Map([
  [
    'CRON_TZ',
    "is taken as the zone of the lines below. Debian's and Ubuntu's cron ignore it, so there, remove it first",
  ],
  ['RANDOM_DELAY', "is not carried over. A job's jitter is similar, but lets jobs change their order"],
  ...['MAILTO', 'MAILFROM', 'CONTENT_TYPE', 'CONTENT_TRANSFER_ENCODING'].map((name) => [name, noMail] as const),
]);

/** From all that a line does and not from its place, so that a later import gives no job the key of another. */
function stemOf({ command, stdin, trigger, user }: Entry, env: Record<string, string>): string {
  const [work = ''] = command.replace(/^cd\s[^;&]*(?:;|&&)/, '').split(/\d?>|\|/);
  const words = work.split(/\s+/).filter((word) => word && !/^[-$]\w*$|^--|[=%]/.test(word));
  const names = words.map((word) => word.slice(word.lastIndexOf('/') + 1).replace(/\.[a-z]{2,3}$/, ''));
  const name =
    slugOf(
      names
        .filter((each) => !wrappers.test(each))
        .slice(0, 3)
        .join('-'),
    ) || 'job';
  return `${name}-${hash('sha256', canonicalJson({ trigger, user, command, stdin, env })).slice(0, 6)}`;
}

class Crontab {
  private readonly variables = new Map([['SHELL', '/bin/sh']]);
  private readonly remarked = new Set<string>();

  constructor(
    private readonly imported: ImportedJobs,
    private readonly options: CrontabOptions,
  ) {}

  set(line: number, name: string, given: string): void {
    const value = given.replace(/^(['"])(.*)\1$/s, '$2');
    if (!/^[A-Za-z_]\w*$/.test(name) || name.startsWith('BELFRY_')) {
      throw refusal('invalid', '', `a command cannot be given the variable ${truncate(name, 80)}`);
    }
    if (value && settings.has(name)) this.imported.remark(line, `${name} ${settings.get(name)}`);
    if (name === 'TZ')
      this.imported.remark(line, 'TZ goes to the commands alone. If your cron also schedules by it, write CRON_TZ');
    this.variables.set(name, value);
  }

  add(line: number, text: string, comment: string | undefined): void {
    const entry = readEntry(text, this.options.system ?? false);
    const { trigger, user, command, stdin } = entry;
    const env = Object.fromEntries(this.variables);
    const { CRON_TZ, SHELL, HOME } = env;
    const timezone = CRON_TZ || this.options.timezone;
    // A runner cannot change its user, and must not run as root what was not meant to.
    const queue = user && `cron-${user}`;
    this.imported.add(stemOf(entry, env), {
      name: truncate(comment ?? command, 200),
      trigger: trigger.cron ? { ...trigger, timezone: timezone ?? 'UTC' } : trigger,
      handler: 'shell',
      params: { command, ...(SHELL !== '/bin/sh' && { shell: SHELL }), env, stdin, cwd: HOME || '~' },
      queue: queue ?? null,
      ...noRetryOrTimeout,
      overlap: entry.isSingle ? 'skip' : 'allow',
      misfire: 'skip',
    });
    for (const remark of entry.remarks) this.imported.remark(line, remark);
    if (user)
      this.remarkOnce(
        line,
        `the jobs of ${user} need a runner that is started as ${user}, with --allow-shell --queues ${queue}`,
      );
    if (!timezone)
      this.remarkOnce(line, 'no zone is named, so times are read in UTC. If the machine has another, give --timezone');
  }

  private remarkOnce(line: number, text: string): void {
    if (!this.remarked.has(text)) this.imported.remark(line, text);
    this.remarked.add(text);
  }
}

/** Not a job that is switched off, a variable, or the heading of the columns. */
function isProse(comment: string): boolean {
  return /\p{L}/u.test(comment) && !/^[\d*@]|^\w+=|\b(?:dom|mday|dow|wday)\b/.test(comment);
}

/** Cron reads bytes, so a comment may be in any encoding. One that is not UTF-8 is emptied, to name no job. */
export function decodeCrontab(bytes: Uint8Array): string {
  const lines = new TextDecoder().decode(bytes).split(/\r\n?|\n/);
  for (const number of linesNotUtf8(bytes)) {
    // Not left out like other lines: without a variable, the commands below it would do something else.
    if (!lines[number - 1]?.trimStart().startsWith('#')) {
      const fix = 'convert the file from its encoding, as with iconv -f GBK -t UTF-8';
      throw refusal('invalid', String(number), `it is not valid UTF-8; ${fix}`);
    }
    lines[number - 1] = '#';
  }
  return lines.join('\n');
}

export function importCrontab(text: string, imported: ImportedJobs, options: CrontabOptions): void {
  const crontab = new Crontab(imported, options);
  let comments: string[] = [];
  for (const [index, line] of text
    .split('\n')
    .map((each) => each.trim())
    .entries()) {
    if (line.startsWith('#')) {
      comments.push(line.replace(/^#+\s*/, ''));
      continue;
    }
    const [, , quoted, name = quoted, value = ''] = (/^[-\d*@]/.test(line) ? null : assignment.exec(line)) ?? [];
    if (name) imported.attempt(index + 1, () => crontab.set(index + 1, name, value));
    else if (line) imported.attempt(index + 1, () => crontab.add(index + 1, line, comments.find(isProse)));
    comments = [];
  }
}
