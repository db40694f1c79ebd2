import type { Command } from 'commander';
import { checkSize } from '../../schemas/json.js';
import { limits } from '../../schemas/limits.js';
import type { Page } from '../../schemas/messages.js';
import { mailAddress } from '../../schemas/recipients.js';
import { type ImportResult, type ListSummary, listName, type Subscriber } from '../../schemas/subscriber.js';
import { type CommonOptions, checked, fileArgument, positiveNumber, verb } from '../arguments.js';
import { printPage } from '../output/page.js';
import { print, printNotice } from '../output/print.js';
import { table } from '../output/table.js';
import { count } from '../output/text.js';
import { showTime } from '../output/time.js';
import { connect } from '../server.js';

function pathOf(list: string, email?: string): string {
  const base = `/lists/${checked('list', listName, list)}/subscribers`;
  return email === undefined ? base : `${base}/${encodeURIComponent(checked('email', mailAddress, email))}`;
}

async function importFile(list: string, path: string, options: CommonOptions & { encoding?: string }): Promise<void> {
  const body = await fileArgument('file', path);
  checkSize(body.length, limits.batchBytes);
  const request = { body, type: 'text/csv', query: { encoding: options.encoding } };
  const result = await connect(options).request<ImportResult>('POST', pathOf(list), request);
  const { added, known, left, rejected, rejectedCount } = result;
  const notes = [known > 0 && `${known} already on it`, left > 0 && `${left} left out because they had left`];
  print(
    options,
    result,
    () => `${[`Added ${count(added, 'subscriber')} to ${list}`, ...notes].filter(Boolean).join('; ')}.`,
  );
  for (const { line, reason } of rejected) printNotice(`${path}:${line}: ${reason}`);
  if (rejectedCount > 0)
    printNotice(`warning: ${count(rejectedCount, 'row')} not imported; mend them and import again`);
}

async function show(
  list: string | undefined,
  options: CommonOptions & { state?: string; limit?: number },
): Promise<void> {
  const server = connect(options);
  if (list === undefined) {
    return printPage(options, await server.get<Page<ListSummary>>('/lists'), 'lists', (lists) =>
      table(lists, { LIST: ({ name }) => name, SUBSCRIBED: ({ subscribed }) => subscribed, LEFT: ({ left }) => left }),
    );
  }
  printPage(
    options,
    await server.list<Subscriber>(pathOf(list), { state: options.state }, options.limit),
    'subscribers',
    (people) =>
      table(people, {
        EMAIL: ({ email }) => email,
        NAME: ({ name }) => name || null,
        STATE: ({ state }) => state,
        SINCE: ({ changedAt }) => showTime(changedAt),
      }),
  );
}

async function add(list: string, email: string, options: CommonOptions & { name?: string }): Promise<void> {
  const subscriber = await connect(options).request<Subscriber>('PUT', pathOf(list, email), {
    body: { name: options.name },
  });
  print(options, subscriber, () => `${subscriber.email} is subscribed to ${list}.`);
}

async function remove(list: string, email: string, options: CommonOptions): Promise<void> {
  const subscriber = await connect(options).request<Subscriber>('DELETE', pathOf(list, email), {});
  print(options, subscriber, () => `${subscriber.email} gets no more of ${list}.`);
}

export function registerSubscribers(program: Command): void {
  const subscribers = program.command('subscribers').description('keep the lists that mail goes to');
  verb(subscribers, 'import <list> <file>', 'add the addresses of a CSV file, or of standard input with -')
    .option('--encoding <name>', 'of a file that is not UTF-8, such as gbk')
    .action(importFile);
  verb(subscribers, 'list [list]', "list a list's subscribers, or the lists")
    .option('--state <state>', 'subscribed, left or removed')
    .option('--limit <count>', 'at most this many', positiveNumber)
    .action(show);
  verb(subscribers, 'add <list> <email>', 'subscribe one person at their request, even one who left')
    .option('--name <name>', 'their name')
    .action(add);
  verb(subscribers, 'remove <list> <email>', 'take one person off a list; no import brings them back').action(remove);
}
