import type { Database } from './store.js';
import type { StorableRow, Table } from './table.js';

/**
 * The locked and new rows of one table in one transaction. Rules change them as plain objects, and `save` writes all
 * that changed in a statement or two, however many rows there are.
 */
export class TrackedRows<Row extends StorableRow<Row>> {
  private readonly stored = new Map<unknown, { row: Row; saved: Row }>();
  private added: Row[] = [];

  constructor(
    private readonly table: Table<Row>,
    private readonly database: Database,
  ) {}

  /** The one object for a row that was just read under a lock. `saved` is how it is stored, if it has been changed since. */
  adopt(row: Row, saved: Row = row): Row {
    const key = row[this.table.shape.primaryKey];
    const known = this.stored.get(key);
    if (known) return known.row;
    this.stored.set(key, { row, saved: { ...saved } });
    return row;
  }

  add(row: Row): void {
    this.added.push(row);
  }

  get(key: unknown): Row | undefined {
    return this.stored.get(key)?.row;
  }

  /** Those that it has read or been given. */
  all(): Row[] {
    return [...this.stored.values()].map(({ row }) => row).concat(this.added);
  }

  async delete(rows: Row[]): Promise<void> {
    const keys = rows.map((row) => row[this.table.shape.primaryKey] ?? null);
    for (const key of keys) this.stored.delete(key);
    await this.table.delete(this.database, keys);
  }

  /** Returns the rows that it wrote. */
  async save(): Promise<Row[]> {
    const { primaryKey } = this.table.shape;
    const written: Row[] = [];
    const changes: Partial<Row>[] = [];
    for (const { row, saved } of this.stored.values()) {
      let change: Partial<Row> | undefined;
      for (const field of this.table.allFields) {
        if (row[field] === saved[field]) continue;
        change ??= {};
        change[field] = saved[field] = row[field];
      }
      if (!change) continue;
      change[primaryKey] = row[primaryKey];
      changes.push(change);
      written.push(row);
    }
    await this.table.update(this.database, changes);
    const added = this.added;
    this.added = [];
    await this.table.insert(this.database, added);
    return written.concat(added.map((row) => this.adopt(row)));
  }
}
