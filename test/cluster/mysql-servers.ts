import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, rmSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { createConnection } from 'mysql2/promise';
import { onTestFinished, vi } from 'vitest';
import { newestMysqld } from '../../scripts/stack/downloads.js';
import { runProgram } from '../../scripts/stack/program.js';
import { freePorts } from '../support/ports.js';

const common = [
  '--no-defaults',
  ...(process.getuid?.() === 0 ? ['--user=root'] : []),
  ...['--innodb-redo-log-capacity=64M', '--innodb-flush-method=nosync', '--innodb-doublewrite=OFF'],
];

export async function startOwnServer(mysqld: string, folder: string, port: number) {
  const options = [
    ...[`--datadir=${folder}`, `--port=${port}`, `--server-id=${port}`, '--bind-address=127.0.0.1'],
    ...['--socket=mysql.sock', '--mysqlx=OFF', '--gtid-mode=ON', '--enforce-gtid-consistency=ON'],
    // As on many hosted servers.
    '--performance-schema=OFF',
  ];
  const child = spawn(mysqld, [...common, ...options], { stdio: 'ignore' });
  const exited = once(child, 'close');
  const stop = async (): Promise<void> => {
    child.kill('SIGKILL');
    await exited;
  };
  const asRoot = () => createConnection({ host: '127.0.0.1', port, user: 'root', multipleStatements: true });
  const root = await vi.waitFor(asRoot, { timeout: 120_000, interval: 200 }).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  root.on('error', () => {});
  return { mysqld, folder, port, stop, query: async (text: string) => (await root.query(text))[0] };
}

export type OwnServer = Awaited<ReturnType<typeof startOwnServer>>;

/** Two empty servers of MySQL 9, for tests that change what the stack's server must keep. */
export async function startOwnServers(folder: string, started: OwnServer[]): Promise<void> {
  const mysqld = await newestMysqld();
  const folders = [join(folder, 'first'), join(folder, 'second')];
  await runProgram(mysqld, [...common, '--initialize-insecure', `--datadir=${folders[0]}`]);
  cpSync(folders[0], folders[1], { recursive: true });
  // It holds the server's identity.
  rmSync(join(folders[1], 'auto.cnf'));
  for (const [index, port] of (await freePorts(2)).entries())
    started.push(await startOwnServer(mysqld, folders[index], port));
}

/** As a load balancer does, it sends new connections to the port named last, and leaves the open ones where they are. */
export async function startRelay(port: number, rewrite: (text: string) => string = (text) => text) {
  const sockets = new Map<Socket, number>();
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: '127.0.0.1', port: relay.target, noDelay: true });
    sockets.set(client, relay.target);
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      from.on('data', (chunk: Buffer) => to.write(Buffer.from(rewrite(chunk.toString('latin1')), 'latin1')));
      from.on('error', () => {}).on('close', () => to.end());
    }
    client.on('close', () => sockets.delete(client));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = (): void => {
    for (const socket of sockets.keys()) socket.destroy();
  };
  onTestFinished(() => {
    cut();
    server.close();
  });
  const relay = {
    target: port,
    cut,
    port: (server.address() as AddressInfo).port,
    connectionsTo: (target: number): number => [...sockets.values()].filter((each) => each === target).length,
  };
  return relay;
}
