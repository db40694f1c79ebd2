import type { Change } from '../../../schemas/belfry-file.js';
import { type Refusal, refusal } from '../../../schemas/errors.js';
import { parse } from '../../../schemas/fields.js';
import { canonicalJson } from '../../../schemas/json.js';
import { limits } from '../../../schemas/limits.js';
import {
  findPerson,
  isStranger,
  type Override,
  type Rota,
  type RotaStatus,
  rotaSchema,
  strangerFault,
} from '../../../schemas/rota.js';
import { canonicalZone } from '../../base/schedule/zone.js';
import type { Difference } from '../../core/commands/audit-event.js';
import { countRows } from '../../platform/store/search.js';
import { sql } from '../../platform/store/sql.js';
import type { Database, Transaction } from '../../platform/store/store.js';
import { Table } from '../../platform/store/table.js';
import { shiftAt } from './shifts.js';

interface RotaRow {
  name: string;
  /** The `Rota`, as canonical JSON. */
  definition: string;
}

const rotasTable = new Table<RotaRow>({ name: 'belfry_rotas', primaryKey: 'name', fields: ['name', 'definition'] });

function rotaOf({ name, definition }: RotaRow): Rota {
  const { people, every, startAt, timezone, overrides } = JSON.parse(definition) as Rota;
  return { name, people, every, startAt, timezone, overrides };
}

export function noSuchRota(name: string): Refusal {
  return refusal('not-found', 'name', `there is no rota "${name}"; add it under "rotas" in a belfry file`);
}

/** Those of these names that exist, or all. */
export async function readRotas(database: Database, names?: Iterable<string>): Promise<Rota[]> {
  const rows = names ? rotasTable.selectByKeys(database, names) : rotasTable.select(database, sql`ORDER BY name`);
  return (await rows).map(rotaOf);
}

export function rotaStatusOf(rota: Rota, now: number): RotaStatus {
  const onCall = shiftAt(rota, now);
  return { ...rota, onCall, next: shiftAt(rota, Date.parse(onCall.until)) };
}

async function lockRota(transaction: Transaction, name: string): Promise<RotaRow | undefined> {
  return (await rotasTable.selectByKeys(transaction, [name], { lock: transaction.dialect.lock('update') }))[0];
}

async function lockExistingRota(transaction: Transaction, name: string): Promise<RotaRow> {
  const stored = await lockRota(transaction, name);
  if (!stored) throw noSuchRota(name);
  return stored;
}

/** One that leaves out `overrides` keeps those that are stored, so that a deployment undoes no swap of shifts. */
export async function putRota(
  transaction: Transaction,
  given: Rota,
  defaultZone = 'UTC',
): Promise<{ change: Change } & Difference> {
  const stored = await lockRota(transaction, given.name);
  const { overrides = stored ? rotaOf(stored).overrides : [], timezone = defaultZone } = given;
  const row = {
    name: given.name,
    definition: canonicalJson({ ...given, overrides, timezone: canonicalZone(timezone) }),
  };
  if (stored?.definition === row.definition) return { change: 'unchanged' };
  if (!stored && (await countRows(transaction, rotasTable.name)) >= limits.rotas)
    throw refusal('too-large', '', `There may be at most ${limits.rotas} rotas; delete some first`);
  await (stored ? rotasTable.update(transaction, [row]) : rotasTable.insert(transaction, [row]));
  return { change: stored ? 'updated' : 'created', replaced: stored?.definition, became: row.definition };
}

/** The rota with one more override, and without those that have ended. It stays locked. */
export async function withOverride(transaction: Transaction, name: string, added: Override): Promise<Rota> {
  const stored = await lockExistingRota(transaction, name);
  const rota = rotaOf(stored);
  const isAhead = ({ until }: Override): boolean => Date.parse(until) > transaction.now;
  if (!isAhead(added)) throw refusal('invalid', 'until', 'must be in the future');
  if (isStranger(rota.people, added)) throw refusal('invalid', 'name', strangerFault);
  return parse(rotaSchema, { ...rota, overrides: [...(rota.overrides ?? []).filter(isAhead), added] });
}

/** The rota without one person's overrides. It stays locked. */
export async function withoutOverrides(transaction: Transaction, name: string, person: string): Promise<Rota> {
  const stored = await lockExistingRota(transaction, name);
  const { overrides = [], ...rota } = rotaOf(stored);
  const kept = overrides.filter((override) => !findPerson([override], person));
  if (kept.length === overrides.length) throw refusal('not-found', 'person', 'has no override in this rota');
  return { ...rota, overrides: kept };
}

/** Answers it as JSON. */
export async function deleteRota(transaction: Transaction, name: string): Promise<string> {
  const stored = await lockExistingRota(transaction, name);
  await rotasTable.delete(transaction, [name]);
  return stored.definition;
}
