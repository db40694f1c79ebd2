import type { Command } from 'commander';
import type { Page } from '../../schemas/messages.js';
import { type Person, type RotaStatus, rotaName } from '../../schemas/rota.js';
import { duration, time, toIso, toMillis } from '../../schemas/time.js';
import { type CommonOptions, checked, commaList, own, verb } from '../arguments.js';
import { type DeleteOptions, deleteUnlessUsed, deleteVerb } from '../dependents.js';
import { printPage } from '../output/page.js';
import { print } from '../output/print.js';
import { facts, section, table } from '../output/table.js';
import { showTime } from '../output/time.js';
import { connect } from '../server.js';

type OverrideOptions = CommonOptions & Partial<Record<'from' | 'until' | 'for', string>>;

function pathOf(name: string): string {
  return `/rotas/${checked('name', rotaName, name)}`;
}

const personColumns: Record<string, (person: Person) => string | undefined> = {
  NAME: ({ name }) => name,
  MAIL: ({ to }) => to?.join(','),
  MENTION: ({ mention }) => mention?.join(','),
  PHONE: ({ phone }) => phone?.join(','),
};

function rotaTable(rotas: RotaStatus[]): string {
  return table(rotas, {
    NAME: ({ name }) => name,
    'ON CALL': ({ onCall }) => onCall.name,
    UNTIL: ({ onCall }) => showTime(onCall.until),
    NEXT: ({ next }) => next.name,
  });
}

function rotaDetails({ name, onCall, next, every, startAt, timezone, people, overrides = [] }: RotaStatus): string {
  const status = facts({
    Rota: name,
    'On call': `${onCall.name}, until ${showTime(onCall.until)}`,
    Next: `${next.name}, until ${showTime(next.until)}`,
    Turns: `${every} each, from ${showTime(startAt, timezone)}`,
    Zone: timezone,
  });
  const standIns = table(overrides, {
    FROM: ({ from }) => showTime(from),
    UNTIL: ({ until }) => showTime(until),
    ...personColumns,
  });
  return [
    status,
    section('People', table(people, personColumns)),
    ...(overrides.length > 0 ? [section('Overrides', standIns)] : []),
  ].join('\n\n');
}

async function list(options: CommonOptions): Promise<void> {
  printPage(options, await connect(options).get<Page<RotaStatus>>('/rotas'), 'rotas', rotaTable);
}

async function show(name: string, options: CommonOptions): Promise<void> {
  print(options, await connect(options).get<RotaStatus>(pathOf(name)), rotaDetails);
}

function periodOf(options: OverrideOptions, now: string): Record<'from' | 'until', string> {
  if ((options.for === undefined) === (options.until === undefined)) throw new Error('Give either --for or --until');
  const from = checked('from', time, options.from ?? now);
  const until =
    options.for === undefined
      ? checked('until', time, options.until ?? '')
      : toIso(Date.parse(from) + toMillis(checked('for', duration('1s'), options.for)));
  return { from, until };
}

async function override(name: string, person: string, options: OverrideOptions): Promise<void> {
  const now = toIso(Date.now());
  const { for: _length, ...addresses } = own(options);
  const added = { name: person, ...addresses, ...periodOf(options, now) };
  const saved = await connect(options).request<RotaStatus>('POST', `${pathOf(name)}/overrides`, { body: added });
  const period = `from ${showTime(added.from)} until ${showTime(added.until)}`;
  print(options, saved, () => `${person} is on call in ${name} ${period}.`);
}

async function removeOverrides(name: string, person: string, options: CommonOptions): Promise<void> {
  const saved = await connect(options).request<RotaStatus>('DELETE', `${pathOf(name)}/overrides`, {
    query: { person },
  });
  print(options, saved, ({ onCall }) => `Removed the overrides of ${person}. ${onCall.name} is on call in ${name}.`);
}

async function remove(name: string, options: DeleteOptions): Promise<void> {
  print(options, await deleteUnlessUsed(connect(options), pathOf(name), options), () => `Deleted the rota ${name}.`);
}

export function registerRota(program: Command): void {
  const rota = program.command('rota').description('see who is on call, and let somebody stand in');
  verb(rota, 'list', 'list rotas, with who is on call now and next').action(list);
  verb(rota, 'show <name>', 'show a rota, with its people and overrides').action(show);
  verb(rota, 'override <name> <person>', 'put a person on call for a time, whoever has the turn')
    .option('--from <time>', 'from this time (default: now)')
    .option('--until <time>', 'until this time')
    .option('--for <duration>', 'for this long')
    .optionsGroup('For a person who is not in the rota:')
    .option('--to <addresses>', 'their mail addresses', commaList)
    .option('--mention <ids>', 'their mobile numbers or user ids in a chat', commaList)
    .option('--phone <numbers>', 'the numbers to call', commaList)
    .action(override);
  verb(rota, 'remove-overrides <name> <person>', "remove a person's overrides").action(removeOverrides);
  deleteVerb(rota, 'delete <name>', 'delete a rota').action(remove);
}
