import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { coordinationSuite } from '../../ports/coordination-suite.js';
import { hostsOf, type RedisServer, RedisServers, until } from '../../support/redis-servers.js';
import { lockOf, login, long, open, works } from './open.js';

const servers = new RedisServers();
let nodes: RedisServer[];
let tls: string;
let url: string;

beforeAll(async () => {
  tls = await servers.secure();
  nodes = await servers.startCluster();
  url = `rediss+cluster://${login}${hostsOf(nodes)}?${tls}`;
});
afterAll(() => servers.close());

coordinationSuite(async () => open(url, randomUUID()));

test('a wrong address says what to write', async () => {
  for (const { host } of nodes)
    await expect(open(`rediss://${login}${host}?${tls}`).ping()).rejects.toThrow('redis+cluster://');
  await expect(open(url.replace(login, ':wrong@')).ping()).rejects.toThrow('WRONGPASS');
  await expect(open(url.replace(/caFile=.*?&/, '')).ping()).rejects.toThrow('certificate');
  await expect(open(`${url}&servername=other.example.com`).ping()).rejects.toThrow('other.example.com');
});

test('work goes on after every node was down', async () => {
  const coordination = open(url);
  await coordination.ping();
  await Promise.all(nodes.map((node) => node.kill()));
  await expect(coordination.ping()).rejects.toThrow('Redis: ');
  await Promise.all(nodes.map((node) => node.restart()));
  await until(works(coordination));
  for (const { client } of nodes) await until(async () => (await client.cluster('INFO')).includes('cluster_state:ok'));
});

test('a lock follows its slot to the replica of a node that was killed', async () => {
  const coordination = open(url, 'moving');
  await coordination.hold(lockOf('first'), long);
  const keys = await Promise.all(nodes.map(({ client }) => client.keys('*moving*')));
  const master = nodes[keys.findIndex((found) => found.length > 0)];
  const replica = await servers.startNode(nodes);
  const [masterId, replicaId] = [await master.client.cluster('MYID'), await replica.client.cluster('MYID')];
  await until(async () => (await replica.client.cluster('REPLICATE', masterId)) === 'OK');
  await until(async () => (await replica.client.keys('*moving*')).length > 0);
  for (const { client } of nodes) await until(async () => String(await client.cluster('NODES')).includes(replicaId));
  await master.kill();
  await expect(coordination.ping()).rejects.toThrow('Redis: ');
  await replica.client.call('CLUSTER', 'FAILOVER', 'TAKEOVER');
  await until(works(coordination));
  expect(await coordination.hold(lockOf('second'), long)).toEqual([false]);
});
