import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { onTestFinished, vi } from 'vitest';
import { condaProgram } from '../../scripts/stack/downloads.js';
import { selfSigned } from './certificate.js';
import { freePorts } from './ports.js';

export const redisPassword = 'p@ss,w/rd';
export const sentinelPassword = 'other&word';

export interface RedisServer {
  port: number;
  host: string;
  client: Redis;
  kill(): Promise<void>;
  restart(): Promise<void>;
}

/** Unlike `expect.poll`, it works outside a test. A sentinel that was held up does nothing for 30 s. */
export function until(condition: () => Promise<boolean>): Promise<boolean> {
  return vi.waitUntil(() => condition().catch(() => false), { timeout: 120_000, interval: 50 });
}

/** Real servers on loopback that tests may empty, fill or kill, since the stack's is shared. */
export class RedisServers {
  private readonly folder = mkdtempSync(join(tmpdir(), 'belfry-redis-'));
  private readonly servers: RedisServer[] = [];
  private certificate: Awaited<ReturnType<typeof selfSigned>> | undefined;

  /** Closed when the test ends. */
  static forTest(): RedisServers {
    const servers = new RedisServers();
    onTestFinished(() => servers.close());
    return servers;
  }

  /** From now on, servers want a password and TLS with a client certificate. Answers an address's options for that. */
  async secure(): Promise<string> {
    this.certificate = await selfSigned(this.folder);
    const { certPath, keyPath } = this.certificate;
    return `caFile=${certPath}&certFile=${certPath}&keyFile=${keyPath}`;
  }

  async start(settings: string[] = [], isSentinel = false): Promise<RedisServer> {
    const [port, busPort] = await freePorts(2);
    const { certificate } = this;
    const password = certificate && (isSentinel ? sentinelPassword : redisPassword);
    const folder = mkdtempSync(join(this.folder, 'server-'));
    const access = certificate
      ? [
          ...['port 0', `tls-port ${port}`, 'tls-replication yes', 'tls-cluster yes', `requirepass ${password}`],
          ...[`tls-cert-file ${certificate.certPath}`, `tls-key-file ${certificate.keyPath}`],
          `tls-ca-cert-file ${certificate.certPath}`,
        ]
      : [`port ${port}`];
    const data = ['save ""', 'repl-diskless-sync-delay 0', `cluster-port ${busPort}`, `masterauth "${password ?? ''}"`];
    const lines = ['bind 127.0.0.1', `dir ${folder}`, ...access, ...(isSentinel ? [] : data), ...settings];
    writeFileSync(join(folder, 'redis.conf'), lines.join('\n'));
    const tls = certificate && { ca: certificate.cert, cert: certificate.cert, key: certificate.key };
    const client = new Redis({ host: '127.0.0.1', port, password, tls, retryStrategy: () => 50, lazyConnect: true });
    client.on('error', () => {});
    const server: RedisServer = {
      port,
      host: `127.0.0.1:${port}`,
      client,
      kill: async () => {},
      restart: async () => {
        await server.kill();
        const args = [join(folder, 'redis.conf'), ...(isSentinel ? ['--sentinel'] : [])];
        const child = spawn(await condaProgram('redis-server'), args, { stdio: 'ignore' });
        const exited = once(child, 'exit');
        server.kill = async () => {
          child.kill('SIGKILL');
          await exited;
        };
        await until(async () => (await client.ping()) === 'PONG');
      },
    };
    this.servers.push(server);
    await server.restart();
    return server;
  }

  /** A master named `main`, its replica, and three sentinels that know all the others. */
  async startSentinels() {
    const master = await this.start();
    const replica = await this.start([`replicaof 127.0.0.1 ${master.port}`]);
    await until(async () => (await replica.client.info('replication')).includes('master_link_status:up'));
    const settings = [`sentinel monitor main 127.0.0.1 ${master.port} 2`, 'sentinel failover-timeout main 5000'];
    if (this.certificate) settings.push(`sentinel auth-pass main ${redisPassword}`);
    const sentinels = [
      await this.start(settings, true),
      await this.start(settings, true),
      await this.start(settings, true),
    ];
    for (const { client } of sentinels)
      await until(async () => (await client.info('sentinel')).includes('slaves=1,sentinels=3'));
    return { master, replica, sentinels };
  }

  /** Three masters, each with a third of the slots. */
  async startCluster(): Promise<RedisServer[]> {
    const nodes: RedisServer[] = [];
    for (const [first, last] of [
      [0, 5460],
      [5461, 10_922],
      [10_923, 16_383],
    ]) {
      const node = await this.startNode(nodes);
      await node.client.call('CLUSTER', 'ADDSLOTSRANGE', first, last);
      nodes.push(node);
    }
    for (const { client } of nodes)
      await until(async () => (await client.cluster('INFO')).includes('cluster_state:ok'));
    return nodes;
  }

  async startNode(others: RedisServer[]): Promise<RedisServer> {
    const node = await this.start(['cluster-enabled yes', 'cluster-announce-ip 127.0.0.1']);
    const [, busPort] = await node.client.config('GET', 'cluster-port');
    for (const { client } of others) await client.call('CLUSTER', 'MEET', '127.0.0.1', node.port, busPort);
    return node;
  }

  async close(): Promise<void> {
    for (const { client } of this.servers) client.disconnect();
    await Promise.all(this.servers.map((server) => server.kill()));
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export function hostsOf(servers: RedisServer[]): string {
  return servers.map(({ host }) => host).join(',');
}

/** One server, for one test. */
export async function startRedis(): Promise<RedisServer & { url: string }> {
  const server = await RedisServers.forTest().start();
  return Object.assign(server, { url: `redis://${server.host}` });
}
