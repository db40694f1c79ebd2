import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { freshEnvironment, temporaryFolder } from '../../support/environment.js';
import { belfry, Product } from '../../support/product.js';
import { RedisServers, startRedis, until } from '../../support/redis-servers.js';
import { Rig } from '../../support/rig.js';
import { lockOf, login, long, open, works } from './open.js';

test('keys have the names that earlier versions share', async () => {
  const { url, client } = await startRedis();
  const coordination = open(url);
  await coordination.hold(lockOf('first'), long);
  await coordination.ping();
  expect(await client.keys('*')).toEqual(['belfry:lock:job/0']);
});

test('the options of an address reach the server', async () => {
  const socket = join(temporaryFolder(), 'redis.sock');
  const { host, client } = await RedisServers.forTest().start([`unixsocket ${socket}`]);
  await client.call('ACL', 'SETUSER', 'ana', 'on', '>a@b,c', '~shop:belfry:*', '+@all', '-@dangerous', '+info');
  await client.select(3);
  for (const url of [
    `redis://ana:a@b,c@${host}/3?keyPrefix=shop:&family=4&protocol=2&connectionName=belfry`,
    `redis://localhost?path=${socket}&db=3&username=ana&password=a@b,c&keyPrefix=shop:`,
  ]) {
    const coordination = open(url);
    await coordination.ping();
    await coordination.hold(lockOf(url), long);
    expect(await client.getdel('shop:belfry:lock:job/0')).toBe(url);
  }
});

test('one server works over TLS, and is not taken for a cluster or a sentinel', async () => {
  const servers = RedisServers.forTest();
  const plain = await servers.start();
  await expect(open(`redis+cluster://${plain.host}`).ping()).rejects.toThrow('write redis://');
  await expect(open(`redis+sentinel://${plain.host}/main`).ping()).rejects.toThrow('no sentinel');
  const tls = await servers.secure();
  await open(`rediss://${login}${(await servers.start()).host}?${tls}`).ping();
});

test('READONLY makes it connect again, so that it finds where the name now leads', async () => {
  const { url, client } = await startRedis();
  const coordination = open(`${url}?connectionName=watched`);
  const connection = async () => /^id=(\d+) .*name=watched /m.exec(String(await client.client('LIST')))?.[1];
  await coordination.ping();
  const before = await connection();
  await client.replicaof('127.0.0.1', (await startRedis()).port);
  await expect(coordination.hold(lockOf('first'), long)).rejects.toThrow('READONLY');
  await expect.poll(async () => (await connection()) ?? before).not.toBe(before);
});

describe.each([
  ['OOM', ['CONFIG', 'SET', 'maxmemory', '1'], ['CONFIG', 'SET', 'maxmemory', '0']],
  // A replica of itself never gets any data.
  ['READONLY', ['REPLICAOF', '127.0.0.1', 'PORT'], ['REPLICAOF', 'NO', 'ONE']],
  ['NOREPLICAS', ['CONFIG', 'SET', 'min-replicas-to-write', '1'], ['CONFIG', 'SET', 'min-replicas-to-write', '0']],
])('a Redis that answers writes with %s', (code, fault, repair) => {
  async function startUnwritable() {
    const { url, client, port } = await startRedis();
    const run = ([command, ...args]: string[]) =>
      client.call(command, ...args.map((arg) => (arg === 'PORT' ? port : arg)));
    await run(fault);
    return { url, repair: () => run(repair) };
  }

  test('leaves limits at work, and is used again when it is repaired', async () => {
    const redis = await startUnwritable();
    const rig = await Rig.open({ BELFRY_REDIS_URL: redis.url });
    await rig.add('a', { rate: '2/m' });
    for (const key of ['1', '2', '3']) await rig.send('run', 'a', { key });
    expect(await rig.work()).toEqual(['1', '2']);
    await redis.repair();
    await until(works(rig.runtime.coordination));
    expect(await rig.work()).toEqual([]);
  });

  test('fails every ping with that cause', async () => {
    const coordination = open((await startUnwritable()).url);
    for (let count = 0; count < 3; count++)
      await expect(coordination.ping()).rejects.toThrow(new RegExp(`cannot be written.*${code}`));
  });
});

test('/readyz and doctor say that Redis is full', async () => {
  const { url, client } = await startRedis();
  await client.config('SET', 'maxmemory', '1');
  const settings = await freshEnvironment({ BELFRY_REDIS_URL: url });
  const response = await fetch(`${(await Product.start(settings, '--services', 'api')).url}/readyz`);
  expect([response.status, await response.text()]).toEqual([503, expect.stringContaining('cannot be written')]);
  expect((await belfry(settings, 'doctor')).stdout).toMatch(/^error +Redis .*cannot be written/m);
});

test('a bad address stops the start, and its password is not shown', async () => {
  const settings = await freshEnvironment({ BELFRY_REDIS_URL: 'redis+sentinel://:hush@127.0.0.1:1' });
  const failure = await Product.start(settings).then(String, String);
  expect(failure).toMatch(/exited with 1:\n.*BELFRY_REDIS_URL.*name of the master/);
  expect(failure).not.toContain('hush');
});
