import { hash } from 'node:crypto';
import { refusal } from '../../schemas/errors.js';
import { truncate } from '../../schemas/limits.js';
import { bare, type Harvest, slugOf } from './harvest.js';

export interface CrontabOptions {
  /** Its lines have a user before the command. */
  system?: boolean | undefined;
  timezone?: string | undefined;
}

const assignment = /^(?:(['"])(.+?)\1|([^\s=]+))\s*=\s*(.*)$/s;
const entry = /^-?(@\S+|(?:\S+\s+){4}\S+)(?:\s+(.*))?$/s;
const userName = /^[A-Za-z_][\w.-]{0,31}\$?$/;
const usualUsers = /^(?:root|www-data|nobody|apache|nginx|postgres)\s/;
/** Cron's own. The first two become part of the job. */
const settings = ['CRON_TZ', 'RANDOM_DELAY', 'MAILTO', 'MAILFROM', 'CONTENT_TYPE', 'CONTENT_TRANSFER_ENCODING'];
const wrappers = /^(?:env|nice|nohup|sudo|exec|test|python[\d.]*|php|perl|ruby|node|(?:ba)?sh)$/;

/** The first bare % ends the command. The rest is its input, where each further one ends a line. */
function splitAtPercent(text: string): { command: string; stdin: string } {
  const parts = [''];
  for (const [piece] of text.matchAll(/\\.|%|[^\\%]+|\\/gs)) {
    if (piece === '%') parts.push('');
    else parts[parts.length - 1] += piece === '\\%' ? '%' : piece;
  }
  const [command = '', ...lines] = parts;
  return { command: command.trim(), stdin: lines.join('\n').replace(/(?<=[^\n])$/, '\n') };
}

/** From the entry alone, so that a later import of a changed crontab gives no job the key of another. */
function stemOf(command: string, cron: string, user = ''): string {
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
  return `${name}-${hash('sha256', `${cron} ${user} ${command}`).slice(0, 4)}`;
}

function cronOf(schedule: string): string {
  if (/^@reboot$/i.test(schedule))
    throw refusal('invalid', '', '@reboot is no time of day; start it as a service, or leave it to cron');
  if (schedule.includes('~'))
    throw refusal('invalid', '', '~ picks a time at random; write a fixed one, and give the job a jitter');
  // Cron reads only the first three letters of a name.
  return schedule.replace(/\s+/g, ' ').replace(/(?<![@a-z])([a-z]{3})[a-z]+/gi, '$1');
}

class Crontab {
  private readonly variables = new Map<string, string>();
  private readonly users = new Set<string>();
  private isZoneTold = false;

  constructor(
    private readonly harvest: Harvest,
    private readonly options: CrontabOptions,
  ) {}

  set(line: number, name: string, given: string): void {
    const value = given.replace(/^(['"])(.*)\1$/s, '$2');
    if (!/^[A-Za-z_]\w*$/.test(name) || name.startsWith('BELFRY_')) {
      throw refusal('invalid', '', `a command cannot be given the variable ${truncate(name, 80)}`);
    }
    if (name === 'MAILTO' && value) {
      this.harvest.remark(
        line,
        "MAILTO is not carried over: output goes to the run's log, and failures to the job's owner",
      );
    } else if (settings.indexOf(name) > settings.indexOf('MAILTO')) {
      this.harvest.remark(line, `${name} is not carried over, since Belfry does not mail a command's output`);
    } else if (name === 'TZ') {
      this.harvest.remark(line, 'TZ goes to the commands alone. If your cron also schedules by it, write CRON_TZ');
    }
    this.variables.set(name, value);
  }

  add(line: number, text: string, comment: string | undefined): void {
    const [, schedule, rest = ''] = entry.exec(text) ?? [];
    if (!schedule || !/^[\d*@~]/.test(schedule)) throw refusal('invalid', '', 'it is neither a job nor a variable');
    const cron = cronOf(schedule);
    const { user, work } = this.splitUser(rest);
    const [flags = ''] = /^(?:-[nqs]\s+)+/.exec(work) ?? [];
    const { command, stdin } = splitAtPercent(work.slice(flags.length));
    const { CRON_TZ, RANDOM_DELAY, SHELL, HOME } = Object.fromEntries(this.variables);
    const env = [...this.variables].filter(([name]) => !settings.includes(name));
    const timezone = CRON_TZ || this.options.timezone;
    this.harvest.add(stemOf(command, cron, user), {
      name: truncate(comment ?? command, 200),
      trigger: {
        cron,
        dialect: 'unix',
        timezone: timezone ?? 'UTC',
        jitter: Number(RANDOM_DELAY) ? `${RANDOM_DELAY}m` : null,
      },
      handler: 'shell',
      params: {
        command,
        ...(SHELL && { shell: SHELL }),
        ...(env.length > 0 && { env: Object.fromEntries(env) }),
        stdin,
        cwd: HOME || '~',
      },
      queue: user ? `cron-${slugOf(user)}` : null,
      ...bare,
      overlap: flags.includes('s') ? 'skip' : 'allow',
      misfire: 'skip',
    });
    if (/[nq]/.test(flags))
      this.harvest.remark(line, `the options -n and -q are about cron's mail and log, and are dropped`);
    if (user) this.tellOfUser(line, user);
    if (!timezone && !this.isZoneTold) {
      this.harvest.remark(
        line,
        'no zone is named, so times are read in UTC. If the machine has another, give --timezone',
      );
      this.isZoneTold = true;
    }
  }

  private splitUser(text: string): { user?: string; work: string } {
    if (!this.options.system) {
      if (usualUsers.test(text)) throw refusal('invalid', '', 'it names a user before its command; add --system');
      return { work: text };
    }
    const [, user = '', work = ''] = /^(\S+)\s+(.*)$/s.exec(text) ?? [];
    if (userName.test(user)) return { user, work };
    throw refusal('invalid', '', 'it has no user before its command; leave out --system');
  }

  /** A runner cannot change its user, and must not run as root what was not meant to. */
  private tellOfUser(line: number, user: string): void {
    if (this.users.has(user)) return;
    this.users.add(user);
    const queue = `cron-${slugOf(user)}`;
    this.harvest.remark(
      line,
      `the jobs of ${user} are in the queue ${queue}. Start a runner as ${user}, with --allow-shell --queues ${queue}`,
    );
  }
}

/** Not a job that is switched off, a variable, or the heading of the columns. */
function isProse(comment: string): boolean {
  return /\p{L}/u.test(comment) && !/^[\d*@]|^\w+=|\b(?:dom|mday|dow|wday)\b/.test(comment);
}

export function importCrontab(text: string, harvest: Harvest, options: CrontabOptions): void {
  const crontab = new Crontab(harvest, options);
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
    if (name) harvest.attempt(index + 1, () => crontab.set(index + 1, name, value));
    else if (line) harvest.attempt(index + 1, () => crontab.add(index + 1, line, comments.find(isProse)));
    comments = [];
  }
}
