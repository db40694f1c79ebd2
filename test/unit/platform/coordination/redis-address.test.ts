import { expect, test } from 'vitest';
import { readRedisAddress } from '../../../../shared/platform/coordination/redis-address.js';

const at = (host: string, port: number) => ({ host, port });

test.each([
  ['redis://cache', { kind: 'single', hosts: [at('cache', 6379)], options: { db: 0, tls: undefined } }],
  ['redis:///2', { hosts: [at('localhost', 6379)], options: { db: 2 } }],
  ['redis://[::1]:7000/1/?family=6', { hosts: [at('::1', 7000)], options: { db: 1, family: 6 } }],
  ['rediss://ana:a:b@c%2F@my_cache:/', { options: { username: 'ana', password: 'a:b@c/', tls: {} } }],
  ['redis://cache/?password=a@b&tls=true', { options: { password: 'a@b', tls: {} } }],
  ['REDISS+CLUSTER://a,b:7001/0', { kind: 'cluster', hosts: [at('a', 6379), at('b', 7001)], options: { tls: {} } }],
  [
    'redis+sentinel://:one@a,[::1]:5000/my%20master/3?sentinelUsername=ana&sentinelPassword=t%26o',
    {
      kind: 'sentinel',
      hosts: [at('a', 26379), at('::1', 5000)],
      options: { name: 'my master', db: 3, password: 'one', sentinelUsername: 'ana', sentinelPassword: 't&o' },
    },
  ],
])('reads %s', (url, address) => {
  expect(readRedisAddress(url)).toMatchObject(address);
});

test.each([
  ['redis://:hush@a,b', 'redis+sentinel:// or redis+cluster://'],
  ['redis://:hush@a:70000', 'host:port'],
  ['redis://ana:hush', 'host:port'],
  ['redis+cluster://:hush@a,,b', 'host:port'],
  ['redis+cluster://:hush@a/1', 'only 0'],
  ['redis+sentinel://:hush@a', 'name of the master'],
  ['redis+sentinel://:hush@a/main/first', 'as a number'],
  ['redis://:hush%@a', '%25'],
  ['redis+sentinel://hush:1/hush@a', '%2F'],
  ['redis://hush:1?hush@a', '%3F'],
  ['redis://hush:1#hush@a', '%23'],
  ['redis://a?password=a&hush=1', 'an unknown option'],
  ['redis://:hush@a?ssl=true', 'unknown option ssl'],
  ['redis://a?sentinelPassword=hush', 'unknown option sentinelPassword'],
  ['redis://:hush@a?tls=false', 'tls must be true'],
  ['redis://:hush@a?caFile=ca.pem', 'start it with rediss'],
  ['rediss://:hush@a?caFile=missing.pem', 'caFile cannot be read (ENOENT)'],
  ['rediss://:hush@a?certFile=LICENSE', 'both certFile and keyFile'],
  ['rediss://:hush@a?certFile=LICENSE&keyFile=LICENSE', 'a PEM certificate'],
])('refuses %s', (url, words) => {
  expect(() => readRedisAddress(url)).toThrow(words);
  expect(() => readRedisAddress(url)).toThrow(/^BELFRY_REDIS_URL: (?!.*hush)/);
});
