import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { limits } from '../../schemas/limits.js';
import { migrate, schemaVersion } from '../../shared/platform/store/migrate.js';
import { createTables } from '../../shared/platform/store/migrations/steps.js';
import { openMysql } from '../../shared/platform/store/mysql.js';
import { sql } from '../../shared/platform/store/sql.js';
import { type Store, StoreError } from '../../shared/platform/store/store.js';
import { Table } from '../../shared/platform/store/table.js';
import { selfSigned } from '../support/certificate.js';
import { freshEnvironment, temporaryFolder } from '../support/environment.js';
import { belfry, Product } from '../support/product.js';
import { type OwnServer, startOwnServer, startOwnServers, startRelay } from './mysql-servers.js';

const folder = mkdtempSync(join(tmpdir(), 'belfry-test-'));
const servers: OwnServer[] = [];
let primary: OwnServer;
let replica: OwnServer;

beforeAll(async () => {
  await startOwnServers(folder, servers);
  [primary, replica] = servers;
  await primary.query(`CREATE USER belfry IDENTIFIED BY 'belfry'; GRANT ALL ON \`test%\`.* TO belfry`);
  await replica.query(`CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = ${primary.port},
    SOURCE_USER = 'root', SOURCE_AUTO_POSITION = 1; START REPLICA`);
}, 400_000);

afterAll(async () => {
  await Promise.all(servers.map(({ stop }) => stop()));
  rmSync(folder, { recursive: true, force: true });
});

async function newDatabase(port = primary.port, account = 'belfry:belfry'): Promise<string> {
  const name = `test_${randomBytes(6).toString('hex')}`;
  await primary.query(`CREATE DATABASE ${name}`);
  return `mysql://${account}@127.0.0.1:${port}/${name}?allowPublicKeyRetrieval=true`;
}

function open(url: string): Store {
  const store = openMysql(url);
  onTestFinished(() => store.close());
  return store;
}

async function setGlobal(name: string, value: string | number): Promise<void> {
  await primary.query(`SET GLOBAL ${name} = ${value}`);
  onTestFinished(async () => void (await primary.query(`SET GLOBAL ${name} = DEFAULT`)));
}

async function catchUp(): Promise<void> {
  const [{ done }] = (await primary.query('SELECT @@gtid_executed AS done')) as { done: string }[];
  await replica.query(`SELECT WAIT_FOR_EXECUTED_GTID_SET('${done}', 120)`);
}

/** Each has a connection of its own, which then waits in the pool. */
const fillPool = (store: Store) => Promise.all(Array.from({ length: 8 }, () => store.rows(sql`SELECT SLEEP(0.1)`)));

type Note = { id: number; body: string };
const notes = new Table<Note>({ name: 'notes', primaryKey: 'id', serial: true, fields: ['id', 'body'] });

async function withNotes(url: string): Promise<Store> {
  const store = open(url);
  await createTables(store, {
    notes: (table, types) => {
      table.specificType('id', types.serial);
      table.text('body', 'longtext');
    },
  });
  return store;
}

describe('the check of the server', () => {
  test('takes MySQL 9', async () => {
    expect(await migrate(open(await newDatabase()))).toEqual({ from: 0, to: schemaVersion });
  });

  test('refuses a binary log of statements, in start, migrate and doctor alike', async () => {
    const settings = await freshEnvironment({ BELFRY_MYSQL_URL: await newDatabase() });
    await setGlobal('binlog_format', 'STATEMENT');
    for (const words of [['migrate'], ['doctor'], ['start', '--port', '0']]) {
      const { code, stdout, stderr } = await belfry(settings, ...words);
      expect([code, stdout + stderr]).toEqual([1, expect.stringContaining('Set binlog_format to ROW')]);
    }
  });

  test('takes a mixed binary log', async () => {
    await setGlobal('binlog_format', 'MIXED');
    await notes.insert(await withNotes(await newDatabase()), [{ id: 0, body: 'a' }]);
  });

  test('refuses a small max_allowed_packet', async () => {
    await setGlobal('max_allowed_packet', 15 * 2 ** 20);
    await expect(open(await newDatabase()).now()).rejects.toMatchObject({
      kind: 'setup',
      message: expect.stringMatching(/max_allowed_packet is 15 MiB.* 16 MiB/),
    });
  });

  test("the least max_allowed_packet holds the largest batch, and a larger statement is its row's fault", async () => {
    await setGlobal('max_allowed_packet', 16 * 2 ** 20);
    const store = await withNotes(await newDatabase());
    // A batch that is all but full of three-byte characters, then the largest row, of characters that are escaped.
    const largest = limits.parentOutputBytes + limits.messageBytes + limits.outputBytes;
    const rows = ['中'.repeat(1_999_999), "'".repeat(largest)].map((body) => ({ id: 0, body }));
    await store.transaction((transaction) => notes.insert(transaction, rows));

    const error = await notes.insert(store, [{ id: 0, body: '中'.repeat(8_000_000) }]).catch((thrown) => thrown);
    expect(error.message).toContain('max_allowed_packet');
    expect(error).not.toBeInstanceOf(StoreError);
  });
});

test('the migration lock has the name that earlier releases give it', async () => {
  const store = open((await freshEnvironment()).BELFRY_MYSQL_URL);
  await store.whileMigrating(async () => {
    const held = await store.rows(sql`SELECT IS_FREE_LOCK(CONCAT('belfry.', MD5(DATABASE()))) AS free`);
    expect(held).toEqual([{ free: 0 }]);
  });
});

describe('the ids of a batch', () => {
  async function insertsFor(rewrite: (text: string) => string): Promise<number> {
    let inserts = 0;
    const relay = await startRelay(primary.port, (text) => {
      if (text.includes('INSERT INTO notes')) inserts++;
      return rewrite(text);
    });
    await setGlobal('auto_increment_increment', 3);
    const store = await withNotes(await newDatabase(relay.port));
    const rows = ['a', 'b', 'c', 'd'].map((body) => ({ id: 0, body }));
    await store.transaction((transaction) => notes.insert(transaction, rows));
    expect(await notes.select(store, sql`ORDER BY id`)).toEqual(rows);
    return inserts;
  }

  test('come from one statement where the session decides the step', async () => {
    expect(await insertsFor((text) => text)).toBe(1);
  });

  test('are right where something overrules the session, as Galera does', async () => {
    expect(await insertsFor((text) => text.replace('increment_increment = 1', 'increment_increment = 3'))).toBe(4);
  });
});

test('TLS is used under each spelling, with the checks that it asks for', async () => {
  const url = (await newDatabase()).replace('127.0.0.1', 'localhost');
  const outcomeOf = (options: string) =>
    open(`${url}&${options}`)
      .rows<{ Value: string }>(sql`SHOW SESSION STATUS LIKE 'Ssl_cipher'`)
      .then(
        ([cipher]) => (cipher.Value ? 'encrypted' : 'plain'),
        ({ kind, message }) => `${kind}: ${/self-signed|does not match/.exec(message) ?? message}`,
      );
  const authority = `ssl-ca=${join(primary.folder, 'ca.pem')}`;
  const expected = {
    'ssl-mode=REQUIRED': 'encrypted',
    'useSSL=true&serverTimezone=Asia/Shanghai': 'encrypted',
    'tls=skip-verify': 'encrypted',
    'ssl-mode=DISABLED': 'plain',
    'ssl=true': 'setup: self-signed',
    'sslMode=VERIFY_CA': 'setup: self-signed',
    [`ssl-mode=VERIFY_CA&${authority}`]: 'encrypted',
    [`sslmode=verify-full&${authority}`]: 'setup: does not match',
  };
  const outcomes: Record<string, string> = {};
  for (const options of Object.keys(expected)) outcomes[options] = await outcomeOf(options);
  expect(outcomes).toEqual(expected);
});

test.each([
  ['IP:127.0.0.1', '127.0.0.1', 'accepted'],
  ['DNS:localhost', 'localhost', 'accepted'],
  ['DNS:localhost', '127.0.0.1', 'refused'],
  ['IP:127.0.0.2', '127.0.0.1', 'refused'],
])('a certificate for %s at %s is %s', async (name, host, outcome) => {
  const { certPath, keyPath } = await selfSigned(temporaryFolder(), name);
  const serve = (cert: string, key: string) =>
    primary.query(`SET GLOBAL ssl_cert = '${cert}', GLOBAL ssl_key = '${key}'; ALTER INSTANCE RELOAD TLS`);
  await serve(certPath, keyPath);
  onTestFinished(async () => void (await serve('server-cert.pem', 'server-key.pem')));
  // Had the server been sent the wrong password, the error would be about that.
  const url = await newDatabase(primary.port, outcome === 'accepted' ? 'belfry:belfry' : 'belfry:wrong');
  const answer = open(`${url.replace('127.0.0.1', host)}&ssl-mode=VERIFY_IDENTITY&ssl-ca=${certPath}`).ping();
  if (outcome === 'accepted') await answer;
  else
    await expect(answer).rejects.toMatchObject({ kind: 'setup', message: expect.stringContaining('does not match') });
});

describe('run ids', () => {
  const addRun = async (store: Store): Promise<number> => {
    const { firstId } = await store.write(
      sql`INSERT INTO belfry_runs
            (job, source, run_key, shard, shards, state, lane, droppable, attempt, retries, in_doubt, scheduled_for)
          VALUES ('a', '', UUID(), 0, 0, '', '', 0, 0, 0, 0, 0)`,
    );
    return firstId;
  };
  const addRuns = (store: Store) => Promise.all(Array.from({ length: 8 }, () => addRun(store)));

  /** Opens a database that both servers have, with or without tables, and then holds replication back. */
  async function openWithLag(hasTables: boolean) {
    const relay = await startRelay(primary.port);
    const url = await newDatabase(relay.port);
    const store = open(url);
    await (hasTables ? migrate(store) : store.ping());
    await catchUp();
    await replica.query('STOP REPLICA');
    onTestFinished(async () => {
      // The two copies differ by now, so the replica must not try to apply the rest.
      const ignored = `${new URL(url).pathname.slice(1)}.%`;
      await replica.query(
        `STOP REPLICA; CHANGE REPLICATION FILTER REPLICATE_WILD_IGNORE_TABLE = ('${ignored}'); START REPLICA`,
      );
      await catchUp();
    });
    const reconnect = async (server: OwnServer): Promise<void> => {
      relay.target = server.port;
      relay.cut();
      await expect.poll(() => store.ping().then(() => true)).toBe(true);
    };
    return { store, reconnect };
  }

  test('go on in order at the same server, and are not given out again by a replica that lacks the last', async () => {
    const { store, reconnect } = await openWithLag(true);
    await addRuns(store);
    await reconnect(primary);
    expect(await addRun(store)).toBe(9);
    await reconnect(replica);
    expect(Math.min(...(await addRuns(store)))).toBeGreaterThan(9);
  });

  test('need no table, and are not given out again by a server that restarts without the last', async () => {
    const { store, reconnect } = await openWithLag(false);
    await reconnect(replica);
    await migrate(store);
    const lost = await addRun(store);
    await store.write(sql`TRUNCATE belfry_runs`);
    await replica.stop();
    replica = servers[1] = await startOwnServer(replica.mysqld, replica.folder, replica.port);
    await reconnect(replica);
    expect(await addRun(store)).toBeGreaterThan(lost);
  });
});

describe('a primary that turns read-only', () => {
  test.each([
    ['a write', 'belfry:belfry', (store: Store) => store.write(sql`DELETE FROM notes`)],
    ['a transaction of a user who could still write', 'root', (store: Store) => store.transaction(async () => {})],
  ])('loses every pooled connection after %s', async (_sign, account, meet) => {
    const relay = await startRelay(primary.port);
    const store = await withNotes(await newDatabase(relay.port, account));
    await fillPool(store);
    await setGlobal('read_only', 'ON');
    await expect(meet(store)).rejects.toMatchObject({ kind: 'outage' });
    await expect(store.rows(sql`SELECT 1`)).rejects.toMatchObject({
      kind: 'outage',
      message: expect.stringContaining('read-only'),
    });
    await expect.poll(() => relay.connectionsTo(primary.port)).toBe(0);
  });

  // The last test, since it ends the replication.
  test('shows in /readyz and doctor, and work goes on at the new primary', async () => {
    const relay = await startRelay(primary.port);
    const settings = await freshEnvironment({ BELFRY_MYSQL_URL: await newDatabase(relay.port) });
    const product = await Product.start(settings, '--services', 'api,scheduler');
    await product.call('PUT', '/jobs/tick', { handler: 'none', overlap: 'allow', trigger: { every: '500ms' } });
    const readiness = async () => {
      const response = await fetch(`${product.url}/readyz?only=store`);
      return `${response.status} ${(await response.json()).store}`;
    };
    expect(await readiness()).toBe('200 ok');

    await setGlobal('read_only', 'ON');
    expect(await readiness()).toMatch(/^503 .*read-only/);
    expect((await belfry(settings, 'doctor')).stdout).toMatch(/error +MySQL .*read-only/);

    await catchUp();
    await replica.query('STOP REPLICA');
    relay.target = replica.port;
    const switchedAt = new Date().toISOString();
    await expect.poll(readiness).toBe('200 ok');
    await expect.poll(async () => (await product.runs()).some(({ key }) => key > switchedAt)).toBe(true);
    await expect.poll(() => relay.connectionsTo(primary.port)).toBe(0);
  });
});
