import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createLogger } from '../../shared/base/logging/logger.js';
import { openRuntime } from '../../shared/platform/runtime/open-runtime.js';
import { prepareStore } from '../../shared/platform/runtime/prepare-store.js';
import { readSettings } from '../../shared/platform/runtime/settings.js';
import { isolatingFaults } from '../../shared/platform/store/isolate.js';
import type { KnexStore } from '../../shared/platform/store/knex-store.js';
import { checkSchema, migrate, schemaVersion } from '../../shared/platform/store/migrate.js';
import { createTables } from '../../shared/platform/store/migrations/steps.js';
import { Sql, type SqlValue, sql } from '../../shared/platform/store/sql.js';
import { StoreError } from '../../shared/platform/store/store.js';
import { Table } from '../../shared/platform/store/table.js';
import { freshEnvironment } from '../support/environment.js';
import { clustered } from '../support/mode.js';
import { openTestRuntime } from '../support/rig.js';

type Note = { id: number; title: string; body: string | null };
const notes = new Table<Note>({ name: 'notes', primaryKey: 'id', serial: true, fields: ['id', 'title', 'body'] });
const note = (title: string, body: string | null = null): Note => ({ id: 0, title, body });

async function withNotes() {
  const { store } = await openTestRuntime();
  await createTables(store, {
    notes: (table, types) => {
      table.specificType('id', types.serial);
      table.string('title', 100).notNullable();
      table.text('body', 'longtext');
      table.unique(['title'], { indexName: 'once' });
    },
  });
  return { store, all: () => notes.select(store, sql`ORDER BY id`) };
}

describe('a store', () => {
  it('gives back any text as it came, and tells apart keys that differ in case, accent or a last space', async () => {
    const { store, all } = await withNotes();
    const rows = ['a', 'A', 'á', 'a ', "'; --", '\\', '?', '中文😀'].map((title) => note(title, `${title}\0\r\n`));
    await notes.insert(store, rows);
    expect(await all()).toEqual(rows);
  });

  it('numbers the rows of batches that are inserted side by side', async () => {
    const { store, all } = await withNotes();
    const batches = [0, 1, 2, 3].map((batch) => Array.from({ length: 1200 }, (_, row) => note(`${batch}-${row}`)));
    await Promise.all(batches.map((batch) => store.transaction((transaction) => notes.insert(transaction, batch))));
    expect(await all()).toEqual(batches.flat().sort((left, right) => left.id - right.id));
  });

  it('applies different changes to many rows at once', async () => {
    const { store, all } = await withNotes();
    await notes.insert(store, [note('a', 'old'), note('b', 'old'), note('c', 'old')]);
    await notes.update(store, [
      { id: 1, body: null },
      { id: 2, title: 'B' },
    ]);
    expect((await all()).map(({ title, body }) => `${title} ${body}`)).toEqual(['a null', 'B old', 'c old']);
  });

  it('commits all of a transaction or nothing, and acts only after a commit', async () => {
    const { store, all } = await withNotes();
    const acted: string[] = [];
    const attempt = (title: string) =>
      store.transaction(async (transaction) => {
        await notes.insert(transaction, [note(title)]);
        transaction.afterCommit(() => acted.push(title));
        if (title === 'bad') throw new Error('changed its mind');
      });
    await expect(attempt('bad')).rejects.toThrow('changed its mind');
    await attempt('good');
    expect([await all(), acted]).toMatchObject([[{ title: 'good' }], ['good']]);
  });

  it('has the losers of a race for one key start again, and see the winner', async () => {
    const { store, all } = await withNotes();
    const insertIfNew = () =>
      store.transaction(async (transaction) => {
        const isNew = (await notes.select(transaction, sql``)).length === 0;
        if (isNew) await notes.insert(transaction, [note('one')]);
        return isNew;
      });
    expect((await Promise.all(Array.from({ length: 8 }, insertIfNew))).filter(Boolean)).toHaveLength(1);
    expect(await all()).toHaveLength(1);
  });

  it('gives up on a lock that is never freed after three waits, and not a minute of them', async () => {
    const { store } = await openTestRuntime();
    let [now, tries] = [performance.now(), 0];
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
    onTestFinished(() => clock.mockRestore());
    const waitInVain = async () => {
      [now, tries] = [now + 5000, tries + 1];
      throw new StoreError('Lock wait timeout exceeded', 'race');
    };
    await expect(store.transaction(waitInVain)).rejects.toThrow('Lock wait timeout');
    expect(tries).toBe(3);
  });

  it("tells the time in epoch milliseconds, whatever the process's and the session's zone", async () => {
    const { store } = await openTestRuntime();
    const before = Date.now();
    const now = await store.now();
    expect(now).toBeGreaterThanOrEqual(before - 1);
    expect(now).toBeLessThanOrEqual(Date.now() + 1);
  });
});

describe('a fault', () => {
  const insert = (title: unknown, body: unknown = null) =>
    new Sql('INSERT INTO notes (title, body) VALUES (?, ?)', [title, body] as SqlValue[]);

  it('of one row is pinned on that row, and the rest of its batch is stored', async () => {
    const { store, all } = await withNotes();
    const faulty = {
      infinity: insert('a', Number.POSITIVE_INFINITY),
      nan: insert('b', Number.NaN),
      null: insert(null),
      overflow: sql`INSERT INTO notes (title) VALUES (ABS(-9223372036854775807 - 1))`,
      syntax: sql`DELETE FROM notes WHERE id IN (,)`,
      'a key that stays taken': insert('first'),
    };
    const blamed = await isolatingFaults(
      Object.entries({ first: insert('first'), ...faulty, last: insert('last') }),
      (batch) =>
        store.transaction(async (transaction) => {
          for (const [, statement] of batch) await transaction.write(statement);
          return [];
        }),
      async ([name]) => [name],
    );
    expect(blamed).toEqual(Object.keys(faulty));
    expect((await all()).map(({ title }) => title)).toEqual(['first', 'last']);
  });

  it("of the schema, as during an upgrade, is no row's", async () => {
    const { store } = await withNotes();
    const failures = await Promise.all(
      [
        store.rows(sql`SELECT id FROM missing`),
        store.rows(sql`SELECT missing FROM notes`),
        store.rows(sql`SELECT id FROM notes ${store.dialect.useIndex('missing')}`),
        store.write(sql`INSERT INTO notes (missing) VALUES (1)`),
      ].map((answer) => answer.catch((error: unknown) => error)),
    );
    expect(failures).toMatchObject(Array(4).fill({ name: 'StoreError', kind: 'setup' }));
  });

  it("such as a null in a column that needs a value is the row's, even when it stands alone", async () => {
    const { store } = await withNotes();
    const untitled = { ...note('', 'text'), title: null as unknown as string };
    const error = await store
      .transaction((transaction) => notes.insert(transaction, [untitled]))
      .catch((thrown) => thrown);
    expect(error.message).toMatch(/title/);
    expect(error).not.toBeInstanceOf(StoreError);
  });

  // SQLite cannot add such a column.
  if (clustered) {
    it("such as a required column that a newer schema added is no row's", async () => {
      const { store } = await withNotes();
      await store.write(sql`ALTER TABLE notes ADD COLUMN newer int NOT NULL`);
      await expect(notes.insert(store, [note('a')])).rejects.toMatchObject({ name: 'StoreError', kind: 'setup' });
    });
  }

  const outages = clustered
    ? { 'a killed query': 'KILL QUERY CONNECTION_ID()', 'a lost connection': 'KILL CONNECTION_ID()' }
    : { 'a full database': 'PRAGMA max_page_count = 1', 'a read-only database': 'PRAGMA query_only = ON' };
  it.each(Object.entries(outages))("such as %s is no row's", async (_name, cause) => {
    const { store } = await withNotes();
    const attempt = store.transaction(async (transaction) => {
      await transaction.write(new Sql(cause));
      await transaction.write(insert('a', 'x'.repeat(100_000)));
    });
    await expect(attempt).rejects.toBeInstanceOf(StoreError);
  });
});

describe('at start', () => {
  it('the schema is made once, by one of those that start together', async () => {
    const settings = readSettings(await freshEnvironment());
    const open = () => openRuntime(settings, createLogger('silent'));
    const runtimes = await Promise.all(Array.from({ length: clustered ? 5 : 1 }, open));
    for (const runtime of runtimes) onTestFinished(() => runtime.close());
    await expect(checkSchema(runtimes[0].store)).rejects.toThrow('Run "belfry migrate"');
    const results = await Promise.all(runtimes.map(({ store }) => migrate(store)));
    expect(results.filter(({ from }) => from === 0)).toEqual([{ from: 0, to: schemaVersion }]);
  });

  it('a migration that a crash cut short is finished, and a newer schema is refused', async () => {
    const { store } = await openTestRuntime();
    await store.write(sql`DELETE FROM belfry_schema WHERE version > 2`);
    await store.write(sql`DROP TABLE belfry_leases`);
    await migrate(store);
    expect(await store.rows(sql`SELECT id FROM belfry_leases`)).toEqual([]);
    await store.write(sql`INSERT INTO belfry_schema (version) VALUES (${schemaVersion + 1})`);
    await expect(migrate(store)).rejects.toThrow('Upgrade this process');
  });

  if (clustered) {
    it('a database that does not exist is refused, with the fix', async () => {
      const environment = await freshEnvironment();
      const url = new URL(String(environment.BELFRY_MYSQL_URL));
      url.pathname += '_missing';
      const runtime = await openRuntime(
        readSettings({ ...environment, BELFRY_MYSQL_URL: url.href }),
        createLogger('silent'),
      );
      onTestFinished(() => runtime.close());
      await expect(prepareStore(runtime, 'migrate')).rejects.toThrow(/_missing'\. Create it with CREATE DATABASE/);
    });
  }

  it('a clock that is off by seconds draws a warning, and by minutes a refusal', async () => {
    const runtime = await openTestRuntime();
    const warn = vi.spyOn(runtime.log, 'warn');
    const prepareWithOffset = (offset: number) => {
      (runtime.store as KnexStore).readClock = async () => Date.now() - offset;
      return prepareStore(runtime, 'check');
    };
    await prepareWithOffset(0);
    expect(warn).not.toHaveBeenCalled();
    await prepareWithOffset(20_000);
    expect(warn).toHaveBeenCalledWith(expect.stringContaining("ahead of the database's"));
    await expect(prepareWithOffset(-120_000)).rejects.toThrow("behind the database's");
  });
});
