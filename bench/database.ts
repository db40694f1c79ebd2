import { createConnection } from 'mysql2/promise';
import { variables } from '../scripts/stack/layout.js';

/** A look into a store from outside its scheduler. */
export interface Reader {
  /** The first column of the first row, or 0 if there is none. */
  number(statement: string): Promise<number>;
}

export interface BenchDatabase extends Reader {
  name: string;
  url: string;
  run(statement: string): Promise<void>;
  rows(statement: string): Promise<unknown[][]>;
  columns(table: string): Promise<string[]>;
  /** One of the server's counters, such as `Questions`. */
  status(name: string): Promise<number>;
  /** How many statements the benchmark itself has sent to look into it. */
  statements(): number;
  drop(): Promise<void>;
}

let made = 0;

/** Makes an empty MySQL database. */
export async function createDatabase(): Promise<BenchDatabase> {
  const name = `bench${++made}`;
  const connection = await createConnection({ uri: variables.BELFRY_MYSQL_URL, multipleStatements: true });
  const run = async (statement: string): Promise<void> => void (await connection.query(statement));
  let statements = 0;
  const rows = async (sql: string): Promise<unknown[][]> => {
    statements++;
    return (await connection.query({ sql, rowsAsArray: true }))[0] as unknown[][];
  };
  const firstRow = async (sql: string): Promise<unknown[]> => (await rows(sql))[0] ?? [];
  await run(`CREATE DATABASE ${name}; USE ${name}; SET SESSION transaction_isolation = 'READ-COMMITTED'`);
  return {
    name,
    url: variables.BELFRY_MYSQL_URL.replace('/belfry?', `/${name}?`),
    run,
    rows,
    columns: async (table) => (await connection.query(`SELECT * FROM ${table} LIMIT 0`))[1].map(({ name }) => name),
    statements: () => statements,
    number: async (statement) => Number((await firstRow(statement))[0] ?? 0),
    status: async (counter) => Number((await firstRow(`SHOW GLOBAL STATUS LIKE '${counter}'`))[1]),
    drop: async () => {
      await run(`DROP DATABASE ${name}`);
      await connection.end();
    },
  };
}
