import { refusal } from '../../schemas/errors.js';
import type { Trigger } from '../../schemas/trigger.js';

/** One job of a crontab. */
export interface Entry {
  trigger: Trigger;
  user: string | undefined;
  command: string;
  stdin: string;
  /** It is not started beside itself. */
  isSingle: boolean;
  remarks: string[];
}

const entryShape = /^-?(@\S+|[\d*~]\S*(?:\s+\S+){4})(?:\s+(.*))?$/s;
/** FreeBSD lets a group and a login class follow. */
const userAndWork = /^(?!(?:cd|sh|bash|env|echo|test)\s)([A-Za-z_][\w.-]{0,31})([:/][\w./-]+)?\s+(.*)$/s;
const bsdSchedules = new Map<string, Trigger>([
  ['@every_minute', { cron: '* * * * *', dialect: 'unix' }],
  ['@every_second', { cron: '* * * * * *', dialect: 'spring' }],
]);

function triggerOf(schedule: string): Trigger {
  if (/^@reboot$/i.test(schedule))
    throw refusal('invalid', '', '@reboot is not a time of day; start it as a service, or leave it to cron');
  if (schedule.includes('~'))
    throw refusal('invalid', '', '~ picks a time at random; write a fixed one, and give the job a jitter');
  if (/^@\d+$/.test(schedule)) return { fixedDelay: `${schedule.slice(1)}s`, initialDelay: `${schedule.slice(1)}s` };
  if (schedule.startsWith('@')) return bsdSchedules.get(schedule) ?? { cron: schedule, dialect: 'unix' };
  // Cron reads only the first three letters of a name.
  return { cron: schedule.replace(/\s+/g, ' ').replace(/([a-z]{3})[a-z]+/gi, '$1'), dialect: 'unix' };
}

function splitUser(
  text: string,
  isSystem: boolean,
): { user?: string | undefined; group?: string | undefined; work: string } {
  if (!isSystem && /^(?:root|www-data|nobody)[\s:]/.test(text))
    throw refusal('invalid', '', 'it names a user before its command; add --system');
  if (!isSystem) return { work: text };
  const [, user, group, work] = userAndWork.exec(text) ?? [];
  if (work === undefined)
    throw refusal('invalid', '', 'it has no user before its command; add one, or leave out --system');
  return { user, group, work };
}

/** The first bare % ends the command. The rest is its input, where each further one ends a line. */
function splitAtPercent(text: string): Pick<Entry, 'command' | 'stdin'> {
  const parts = [''];
  for (const [piece] of text.matchAll(/\\.|%|[^\\%]+|\\/gs)) {
    const isEscape = piece === '\\%' || (piece === '\\\\' && parts.length === 1);
    if (piece === '%') parts.push('');
    else parts[parts.length - 1] += isEscape ? piece.slice(1) : piece;
  }
  const [command = '', ...lines] = parts;
  return { command: command.trim(), stdin: lines.join('\n').replace(/(?<=[^\n])$/, '\n') };
}

export function readEntry(line: string, isSystem: boolean): Entry {
  const [, schedule, rest = ''] = entryShape.exec(line) ?? [];
  if (!schedule) throw refusal('invalid', '', 'it is neither a job nor a variable');
  const trigger = triggerOf(schedule);
  const { user, group, work } = splitUser(rest, isSystem);
  const [flags = ''] = /^(?:-[nqs]+\s+)+/.exec(work) ?? [];
  const { command, stdin } = splitAtPercent(work.slice(flags.length));
  const remarks = [
    group && `${group} is not carried over: the command gets its runner's group and class`,
    /[nq]/.test(flags) && "the options -n and -q are about cron's mail and log, and are dropped",
    work.includes('\\\\') &&
      '\\\\ is read as one backslash, as on Debian and BSD. If your cron keeps both, put the other back',
    stdin &&
      /\+['"]?$/.test(command) &&
      "a bare % ends the command, as it does in cron. For a date's format, write \\%",
  ];
  return {
    trigger,
    user,
    command,
    stdin,
    isSingle: flags.includes('s'),
    remarks: remarks.filter((text): text is string => Boolean(text)),
  };
}
