import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { coordinationSuite } from '../../ports/coordination-suite.js';
import { hostsOf, RedisServers, sentinelPassword, until } from '../../support/redis-servers.js';
import { lockOf, login, long, open, works } from './open.js';

const servers = new RedisServers();
let group: Awaited<ReturnType<RedisServers['startSentinels']>>;
let tls: string;
let url: string;

beforeAll(async () => {
  tls = await servers.secure();
  group = await servers.startSentinels();
  const options = `sentinelPassword=${encodeURIComponent(sentinelPassword)}&${tls}`;
  url = `rediss+sentinel://${login}${hostsOf(group.sentinels)}/main/2?${options}`;
});
afterAll(() => servers.close());

coordinationSuite(async () => open(url, randomUUID()));

test('a wrong address says what to write', async () => {
  const plain = `rediss://:${encodeURIComponent(sentinelPassword)}@${group.sentinels[0].host}?${tls}`;
  const wrong = [
    [plain, 'redis+sentinel://'],
    [url.replace('/main', '/mian'), 'No such master'],
    [url.replace(/sentinelPassword=.*?&/, ''), 'sentinelPassword'],
    [url.replace(/caFile=.*?&/, ''), 'TLS options'],
    [url.replace(login, ':wrong@'), 'WRONGPASS'],
  ];
  await Promise.all(wrong.map(([address, words]) => expect(open(address).ping()).rejects.toThrow(words)));
});

test('locks follow a failover, planned or not, and one sentinel may be down', async () => {
  const { master, replica, sentinels } = group;
  const coordination = open(url);
  await coordination.hold(lockOf('first'), long);
  for (const { client } of [master, replica]) await client.select(2);
  await until(async () => (await replica.client.get('belfry:lock:job/0')) === 'first');

  // The old master goes on taking writes for some seconds, which would be lost.
  await until(async () => (await sentinels[0].client.call('SENTINEL', 'FAILOVER', 'main')) === 'OK');
  await until(async () => (await replica.client.role())[0] === 'master');
  await until(async () => {
    await coordination.hold([{ name: 'later', owner: 'yes' }], long);
    return (await replica.client.get('belfry:lock:later')) === 'yes';
  });
  await master.client.replicaof('127.0.0.1', replica.port);
  await until(async () => (await master.client.info('replication')).includes('master_link_status:up'));
  for (const { client } of sentinels)
    await until(async () => /master-link-status,ok/.test(String(await client.call('SENTINEL', 'REPLICAS', 'main'))));

  for (const { client } of sentinels) await client.call('SENTINEL', 'SET', 'main', 'down-after-milliseconds', 2000);
  await Promise.all([sentinels[0].kill(), replica.kill()]);
  await until(works(coordination));
  expect(await coordination.hold(lockOf('second'), long)).toEqual([false]);
  expect(await open(url).hold(lockOf('third'), long)).toEqual([false]);
}, 400_000);
