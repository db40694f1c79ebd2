import { mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Connection, createConnection, type RowDataPacket } from 'mysql2/promise';
import type { TestProject } from 'vitest/node';
import { stackSetting } from './mode.js';

// To migrate and drop a MySQL database takes a second, so a test leaves its own to the next, as good as new.
// All workers share a folder with a file for each spare database.

declare module 'vitest' {
  interface ProvidedContext {
    spareDatabases: string;
  }
}

/** By table: its definition, with the next id, and a checksum of its rows that is 0 for none. */
type Tables = Record<string, { definition: string; checksum: number }>;

export interface Spare {
  name: string;
  /** As the migrations left them. */
  tables: Tables;
}

// More would be slow to delete, and would leave their mark on the planner's statistics.
const mostRows = 1000;
const nextId = / AUTO_INCREMENT=\d+/;

export async function administer<Result>(work: (connection: Connection) => Promise<Result>): Promise<Result> {
  const connection = await createConnection({ uri: stackSetting('BELFRY_MYSQL_URL'), multipleStatements: true });
  try {
    return await work(connection);
  } finally {
    await connection.end();
  }
}

export const dropDatabase = (name: string) => administer((connection) => connection.query(`DROP DATABASE ${name}`));

async function select(connection: Connection, statement: string): Promise<RowDataPacket[]> {
  return [(await connection.query<RowDataPacket[]>(statement))[0]].flat(2);
}

export async function readTables(connection: Connection, database: string): Promise<Tables> {
  const names = (await select(connection, `USE ${database}; SHOW TABLES`)).slice(1).flatMap(Object.values);
  const shown = await select(connection, names.map((name) => `SHOW CREATE TABLE ${name}`).join(';'));
  // After any ALTER TABLE, MySQL also shows the table's tablespace.
  const definitions = shown.map((row) => row['Create Table'].replace(/ \/\*!\d+ TABLESPACE .+?\*\//, ''));
  const sums = await select(connection, `CHECKSUM TABLE ${names.join()}`);
  return Object.fromEntries(
    names.map((name, index) => [name, { definition: definitions[index], checksum: sums[index]?.Checksum }]),
  );
}

/** The server takes a moment to notice a connection that was closed. */
async function isLeftAlone(connection: Connection, database: string): Promise<boolean> {
  for (let tries = 0; tries < 25; tries++) {
    if ((await select(connection, 'SHOW PROCESSLIST')).every(({ db }) => db !== database)) return true;
    await sleep(20);
  }
  return false;
}

/** Answers whether the database is again as the migrations left it, with nothing else connected. */
async function reset(connection: Connection, { name, tables }: Spare): Promise<boolean> {
  if (!(await isLeftAlone(connection, name))) return false;
  const found = await readTables(connection, name);
  if (Object.keys(found).join() !== Object.keys(tables).join()) return false;
  for (const [table, { definition, checksum }] of Object.entries(found)) {
    const wanted = tables[table];
    if (definition.replace(nextId, '') !== wanted?.definition.replace(nextId, '')) return false;
    if (checksum !== wanted.checksum) {
      // Rows that a migration wrote cannot be put back.
      if (wanted.checksum !== 0) return false;
      const [deleted] = await select(connection, `DELETE FROM ${table} LIMIT ${mostRows}`);
      if (deleted?.affectedRows === mostRows) return false;
    }
    if (definition !== wanted.definition) {
      await connection.query(`ALTER TABLE ${table} ${nextId.exec(wanted.definition) ?? 'AUTO_INCREMENT=1'}`);
    }
  }
  return true;
}

export function takeSpare(folder: string): Spare | undefined {
  for (const name of readdirSync(folder).filter((each) => each.endsWith('.spare'))) {
    const taken = join(folder, `${name}.taken`);
    try {
      renameSync(join(folder, name), taken);
    } catch {
      // Another worker was first.
      continue;
    }
    return JSON.parse(readFileSync(taken, 'utf8'));
  }
  return undefined;
}

/** Leaves it to the next test, or drops it if this one has changed too much. */
export async function giveBack(folder: string, spare: Spare): Promise<void> {
  if (!(await administer((connection) => reset(connection, spare)))) return void (await dropDatabase(spare.name));
  const path = join(folder, spare.name);
  writeFileSync(path, JSON.stringify(spare));
  renameSync(path, `${path}.spare`);
}

/** Vitest's global setup. */
export function setup(project: TestProject): () => Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'belfry-spare-'));
  project.provide('spareDatabases', folder);
  return async () => {
    for (let spare = takeSpare(folder); spare; spare = takeSpare(folder)) await dropDatabase(spare.name);
    rmSync(folder, { recursive: true });
  };
}
