export type SqlValue = string | number | boolean | null | Buffer;
type Part = SqlValue | Sql | readonly (SqlValue | Sql)[];

/** A statement or a piece of one. Values only ever travel beside the text, as bindings. */
export class Sql {
  constructor(
    readonly text: string,
    readonly values: readonly SqlValue[] = [],
  ) {}
}

function append(part: SqlValue | Sql, values: SqlValue[]): string {
  if (part instanceof Sql) {
    for (const value of part.values) values.push(value);
    return part.text;
  }
  values.push(part);
  return '?';
}

export function joinSql(parts: readonly (SqlValue | Sql)[], separator: string): Sql {
  const values: SqlValue[] = [];
  return new Sql(parts.map((part) => append(part, values)).join(separator), values);
}

function isList(part: Part): part is readonly (SqlValue | Sql)[] {
  return Array.isArray(part);
}

/** Builds a statement. A list becomes its items with commas between them, and must not be empty. */
export function sql(strings: TemplateStringsArray, ...parts: Part[]): Sql {
  const values: SqlValue[] = [];
  let text = strings[0] ?? '';
  parts.forEach((part, index) => {
    text += append(isList(part) ? joinSql(part, ', ') : part, values) + strings[index + 1];
  });
  return new Sql(text, values);
}

/** The conditions that are present, joined by AND. */
export function allOf(...conditions: (Sql | false | undefined | '')[]): Sql {
  const present = conditions.filter((condition) => condition instanceof Sql);
  return present.length > 0 ? joinSql(present, ' AND ') : sql`1 = 1`;
}

/** Several ordered and limited SELECTs as one statement. */
export function unionAll(selects: Sql[]): Sql {
  return joinSql(
    selects.map((select) => sql`SELECT * FROM (${select}) AS part`),
    ' UNION ALL ',
  );
}

/** Matches by range and not by LIKE, which ignores case in SQLite. For ASCII names. */
export function startsWith(column: Sql, prefix: string): Sql {
  return sql`${column} >= ${prefix} AND ${column} < ${`${prefix}\x7f`}`;
}

/** Keeps a statement under SQLite's 32,766 bindings, and within the sizes that MySQL plans well. */
const rowsPerStatement = 500;

export function* chunks<Item>(items: readonly Item[], size: number = rowsPerStatement): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** Chunks that are also bounded in weight, for rows that carry users' payloads. */
export function* weighedChunks<Item>(
  items: readonly Item[],
  weigh: (item: Item) => number,
  { maxWeight, maxItems = rowsPerStatement }: { maxWeight: number; maxItems?: number },
): Generator<Item[]> {
  let chunk: Item[] = [];
  let weight = 0;
  for (const item of items) {
    chunk.push(item);
    weight += weigh(item);
    if (chunk.length < maxItems && weight < maxWeight) continue;
    yield chunk;
    chunk = [];
    weight = 0;
  }
  if (chunk.length > 0) yield chunk;
}

/** What follows VALUES, for rows that have these fields in the order of the columns. */
export function valueRows<Row extends Record<Field, SqlValue>, Field extends keyof Row>(
  rows: Row[],
  fields: Field[],
): Sql {
  const placeholders = `(${fields.map(() => '?').join(', ')})`;
  const values: SqlValue[] = [];
  for (const row of rows) for (const field of fields) values.push(row[field]);
  return new Sql(rows.map(() => placeholders).join(', '), values);
}

/** Row ids, with commas between them. They are written out, since thousands of bindings are slow, and SQLite limits them. */
export function idList(ids: readonly number[]): Sql {
  if (!ids.every(Number.isSafeInteger)) throw new Error('An id is not a whole number');
  return new Sql(ids.join(','));
}
