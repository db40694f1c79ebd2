import { cpSync, rmSync } from 'node:fs';
import { createConnection } from 'mysql2/promise';
import { expect, it } from 'vitest';
import { freshEnvironment, type TestEnvironment, temporaryFolder } from '../support/environment.js';
import { clustered } from '../support/mode.js';
import { Product } from '../support/product.js';

/** Backs a stopped Belfry up, and answers the function that restores it. */
async function backUp({ BELFRY_DATA: data, BELFRY_MYSQL_URL: uri }: TestEnvironment) {
  if (!clustered) {
    const copy = temporaryFolder();
    cpSync(data, copy, { recursive: true });
    return async () => {
      rmSync(data, { recursive: true });
      cpSync(copy, data, { recursive: true });
    };
  }
  const query = async (statements: string) => {
    const mysql = await createConnection({ uri, multipleStatements: true });
    await mysql.query(statements).finally(() => mysql.end());
  };
  const tables = ['belfry_runs', 'belfry_queue', 'belfry_heads'];
  for (const table of tables)
    await query(`CREATE TABLE old_${table} LIKE ${table}; INSERT INTO old_${table} SELECT * FROM ${table}`);
  return () => query(tables.map((table) => `DROP TABLE ${table}; RENAME TABLE old_${table} TO ${table}`).join('; '));
}

it('after a restore no run gets the id of one that was lost, so a late cancel reaches none', async () => {
  const settings = await freshEnvironment();
  const runOnce = async (key: string) => {
    const server = await Product.start(settings, '--services', 'api');
    await server.call('PUT', '/jobs/a', { handler: 'work' });
    return { server, id: (await server.call('POST', '/jobs/a/run', { key })).id };
  };
  const kept = await runOnce('kept');
  await kept.server.kill('SIGTERM');
  const restore = await backUp(settings);
  const lost = await runOnce('lost');
  await lost.server.kill('SIGTERM');
  await restore();
  const { server, id } = await runOnce('new');
  expect([kept.id, Number(id) > Number(lost.id)]).toEqual(['1', true]);
  expect((await server.request('POST', `/runs/${lost.id}/cancel`)).status).toBe(404);
  expect((await server.runs()).map(({ key }) => key)).toEqual(['kept', 'new']);
});
