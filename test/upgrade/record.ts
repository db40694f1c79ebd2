// Has a released Belfry store one of everything, kills it, and keeps its data with what its API said of that data.
//   npx tsx test/upgrade/record.ts RELEASE/dist/cli/main.js test/fixtures/version-N
// Run it once with no connections set, and once with those of a cluster whose database is empty. That needs mysqldump.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const [main, folder] = process.argv.slice(2);
const data = mkdtempSync(join(tmpdir(), 'belfry-release-'));
const handlers = fileURLToPath(new URL('handlers.mjs', import.meta.url));
const env = { ...process.env, BELFRY_DATA: data, BELFRY_TOKEN: 'test-token', BELFRY_LOG_LEVEL: 'silent' };
const server = spawn(process.execPath, [main, 'start', '--port', '0', '--name', 'old', '--handlers', handlers], {
  env,
});
const [, url] = /listening on (\S+)/.exec(String(await once(server.stdout, 'data')));

async function call(method: string, path: string, body?: unknown): Promise<string> {
  const headers = { authorization: 'Bearer test-token' };
  const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

const feed =
  '<rss version="2.0"><channel><item><title>News</title><link>https://a.example/</link></item></channel></rss>';
const clock = (key: string, trigger: object) => ({ key, handler: 'work', trigger });
const cancelOn = { topic: 'payments', key: 'data.id' };
await call('POST', '/apply', {
  channels: [{ name: 'ops', type: 'file' }],
  calendars: [{ name: 'office', daysOff: ['2026-12-25', '2027-01-01'] }],
  pools: [{ name: 'pool', members: ['http://127.0.0.1:1'] }],
  jobs: [
    { key: 'work', handler: 'work', retry: { delays: ['10m'] }, owner: { channel: 'ops' } },
    { key: 'careful', handler: 'work', onUnknown: 'confirm', overlap: 'queue' },
    { key: 'unserved', handler: 'later' },
    { key: 'stopped', handler: 'work', stopped: true },
    { key: 'deleted', handler: 'work' },
    { key: 'child', handler: 'work', trigger: { after: { jobs: ['work'] } } },
    { key: 'event', handler: 'work', trigger: { event: { topic: 'orders', key: 'data.id', delay: '5m', cancelOn } } },
    { key: 'news', handler: 'digest', params: { sources: [{ content: feed }], deliver: [{ channel: 'ops' }] } },
    clock('vancouver', { cron: '0 8 * * *', timezone: 'America/Vancouver' }),
    clock('workdays', { cron: '0 8 * * *', timezone: 'Asia/Shanghai', calendar: 'cn-workdays' }),
    clock('postponed', { cron: '0 0 1 6 *', timezone: 'UTC', calendar: 'office' }),
  ],
});
const { token } = JSON.parse(await call('POST', '/tokens', { name: 'team', role: 'viewer', prefixes: ['work'] }));
await call('PUT', '/lists/readers/subscribers/ana@example.com', { name: 'Ana' });
for (const event of [{ id: 'order-1' }, { noId: true }]) await call('POST', '/events/orders', event);
const run = (job: string, key: string) => ({ type: 'run', job, data: { key, input: { of: key } } });
await call('POST', '/commands', [
  ...['succeeded', 'failed', 'retrying', 'running', 'handed-over'].map((key) => run('work', key)),
  ...[
    run('careful', 'unconfirmed'),
    run('careful', 'behind'),
    run('unserved', 'queued'),
    run('stopped', 'held'),
    run('news', 'first'),
  ],
  ...['work', 'deleted'].map((job) => ({ type: 'timer', job, data: { key: 'timer', in: '20m' } })),
  { type: 'delete', job: 'deleted' },
  { type: 'postpone', job: 'postponed', data: { by: '1h' } },
]);
// For the runs, the alert and the digest to get as far as they can.
await sleep(15_000);

const answers: Record<string, string> = {};
const read = async (path: string) => {
  answers[path] = await call('GET', path);
  return JSON.parse(answers[path]).items;
};
for (const path of ['/jobs', '/export', '/audit', '/dead-letters', '/tokens', '/lists/readers/subscribers', '/pools'])
  await read(path);
for (const { id } of await read('/reports')) await read(`/reports/${id}`);
for (const { id } of await read('/runs')) for (const part of ['', '/logs']) await read(`/runs/${id}${part}`);
server.kill('SIGKILL');
await once(server, 'close');

mkdirSync(folder, { recursive: true });
const mysqlUrl = process.env.BELFRY_MYSQL_URL;
const record = JSON.stringify({ now: new Date().toISOString(), token, answers }, null, 2);
writeFileSync(join(folder, mysqlUrl ? 'cluster.json' : 'embedded.json'), `${record}\n`);
if (mysqlUrl) {
  const { hostname, port, username, password, pathname } = new URL(mysqlUrl);
  const options = [
    '--single-transaction',
    '--no-tablespaces',
    '--hex-blob',
    '--skip-comments',
    '--set-gtid-purged=OFF',
  ];
  const login = ['-h', hostname, '-P', port, '-u', username, `-p${password}`];
  writeFileSync(join(folder, 'dump.sql'), execFileSync('mysqldump', [...login, ...options, pathname.slice(1)]));
} else {
  execFileSync('tar', ['-czf', join(folder, 'data.tar.gz'), '-C', data, '.']);
}
rmSync(data, { recursive: true });
