import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createConnection } from 'mysql2/promise';
import { expect, test } from 'vitest';
import { startServer } from '../product/server.js';
import { freshEnvironment, temporaryFolder } from '../support/environment.js';
import { belfry } from '../support/product.js';

const day = 86_400_000;
/** Midnight in Shanghai. */
const next = Math.ceil((Date.now() + 8 * 3_600_000 + 1000) / day) * day - 8 * 3_600_000;

const tables = `
  CREATE TABLE xxl_job_group (id int, app_name varchar(64), title varchar(12), address_type tinyint, address_list text);
  CREATE TABLE xxl_job_info (
    id int, job_group int DEFAULT 1, job_desc varchar(255) DEFAULT '关单', author varchar(64), alarm_email varchar(255),
    schedule_type varchar(50) DEFAULT 'NONE', schedule_conf varchar(128), misfire_strategy varchar(50) DEFAULT 'DO_NOTHING',
    executor_route_strategy varchar(50) DEFAULT 'ROUND', executor_handler varchar(255) DEFAULT 'close', executor_param text,
    executor_block_strategy varchar(50), executor_timeout int DEFAULT 0, executor_fail_retry_count int DEFAULT 0,
    glue_type varchar(50) DEFAULT 'BEAN', child_jobid varchar(255), trigger_status tinyint DEFAULT 0,
    trigger_next_time bigint DEFAULT 0);
  INSERT INTO xxl_job_group VALUES (1, 'shop', '', 0, 'http://127.0.0.1:1/'), (2, 'bank', '', 1, 'http://127.0.0.1:2, http://127.0.0.1:3/');`;

const onClock = { trigger_status: 1, trigger_next_time: next };
const rows = [
  {
    ...onClock,
    schedule_type: 'CRON',
    schedule_conf: '0 0 0 * * ?',
    child_jobid: '3, 4,99',
    executor_param: `a\n\${env:B}`,
  },
  {
    ...{ ...onClock, schedule_type: 'FIX_RATE', schedule_conf: '90', job_group: 2, child_jobid: '4', author: '张三' },
    ...{
      executor_route_strategy: 'SHARDING_BROADCAST',
      executor_block_strategy: 'DISCARD_LATER',
      alarm_email: 'ops@example.com',
    },
    ...{ executor_timeout: 60, executor_fail_retry_count: 2, misfire_strategy: 'FIRE_ONCE_NOW' },
  },
  { schedule_type: 'CRON', schedule_conf: '0 0 0 1 1 ?', child_jobid: '1', executor_route_strategy: 'LAST' },
  { executor_block_strategy: 'COVER_EARLY' },
  { glue_type: 'GLUE_SHELL' },
  { schedule_type: 'CRON', schedule_conf: '0 0 9 ? * 2' },
];

test("XXL-JOB's tables become stopped jobs that mean the same, and a wrong zone is found out", async () => {
  const address = String((await freshEnvironment()).BELFRY_MYSQL_URL);
  const connection = await createConnection({ uri: address, multipleStatements: true });
  await connection.query(tables);
  for (const [index, row] of rows.entries())
    await connection.query('INSERT INTO xxl_job_info SET ?', { id: index + 1, ...row });
  await connection.end();

  const { stdout, stderr } = await belfry(
    {},
    'import',
    'xxl-job',
    `jdbc:${address}&useSSL=false`,
    '--timezone',
    'Asia/Shanghai',
    '--json',
  );
  const { jobs, pools } = JSON.parse(stdout);
  const after = (key: string) => ({ trigger: { after: { jobs: [key] } } });
  expect(jobs).toHaveLength(6);
  expect(Object.fromEntries(jobs.map((job: { key: string }) => [job.key, job]))).toMatchObject({
    'xxl.shop.close-1': {
      ...{
        name: '关单',
        stopped: true,
        retry: { delays: [] },
        timeout: '3660d',
        overlap: 'queue',
        misfire: 'skip',
        misfireAfter: '5s',
      },
      params: { app: 'shop', handler: 'close', argument: `a\n$\${env:B}` },
    },
    'xxl.bank.close-2': {
      trigger: { every: '1m30s', startAt: new Date(next).toISOString() },
      ...{ shards: 'broadcast', overlap: 'skip', misfire: 'once', timeout: '1m', retry: { delays: ['10s', '10s'] } },
      owner: { name: '张三', to: ['ops@example.com'] },
    },
    'xxl.shop.close-3': { ...after('xxl.shop.close-1'), params: { routing: 'failover' } },
    'xxl.shop.close-4': { ...after('xxl.shop.close-1'), overlap: 'replace' },
    'xxl.shop.close-4.after-2': after('xxl.bank.close-2'),
    'xxl.shop.close-6': { trigger: { cron: '0 0 9 ? * 2', dialect: 'quartz', timezone: 'Asia/Shanghai' } },
  });
  expect(pools).toEqual([{ name: 'bank', members: [{ url: 'http://127.0.0.1:2' }, { url: 'http://127.0.0.1:3' }] }]);
  for (const words of [
    /^job 1: .*"99"/m,
    /^job 3: .*cycle/m,
    /^job 3: .*LAST/m,
    /^job 4: .*every shard/m,
    /^job 5: left out: .*GLUE_SHELL/m,
    /^job 6: it is stopped/m,
    /has stored: 1$/m,
  ]) {
    expect(stderr).toMatch(words);
  }
  expect((await belfry({}, 'import', 'xxl-job', address, '--timezone', 'UTC')).stderr).toMatch(
    /^job 1: XXL-JOB would fire it next at.*--timezone/m,
  );
  expect(await belfry({}, 'import', 'xxl-job', address)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--timezone'),
  });

  const { server, settings } = await startServer();
  const path = join(temporaryFolder(), 'belfry.json');
  writeFileSync(path, stdout);
  expect(await belfry(settings, 'apply', path)).toMatchObject({ code: 0 });
  const exported = await server.call('GET', '/export');
  expect(exported.pools).toMatchObject(pools);
  expect(JSON.stringify(await server.call('POST', '/apply', exported))).not.toMatch(/created|updated/);
});
