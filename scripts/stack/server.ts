import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../schemas/errors.js';
import { host, type variables } from './layout.js';

/** Where a server finds itself, which differs between this host and a container. */
export interface Placement {
  bindAddress: string;
  /** The server's folder under `.stack`, as the server sees it. */
  configDir: string;
  dataDir: string;
}

export interface Server {
  /** Also its Compose service and its folder under `.stack`. */
  name: string;
  /** The setting that points Belfry at it. */
  variable: keyof typeof variables;
  ports: number[];
  /** Writes its configuration into its folder. */
  configure(placement: Placement): Promise<void>;
  /** Installs it and makes its data folder, where either is missing. Gives the command that runs it on this host. */
  prepare(placement: Placement): Promise<[string, ...string[]]>;
  /** Rejects unless it serves requests. */
  probe(): Promise<void>;
}

/** A way to run servers. A stopped server keeps its data, so it can be started again. */
export interface Runtime {
  isRunning(server: Server): Promise<boolean>;
  start(server: Server): Promise<void>;
  stop(server: Server, signal: 'SIGTERM' | 'SIGKILL'): Promise<void>;
  /** Ends the servers and frees whatever they hold outside `.stack`. */
  remove(servers: Server[]): Promise<void>;
  /** Where a person finds the server's log. */
  logOf(server: Server): string;
}

export async function takenPortOf({ ports }: Server): Promise<number | undefined> {
  for (const port of ports) {
    const listener = createServer().listen(port, host);
    try {
      await once(listener, 'listening');
    } catch {
      return port;
    }
    await once(listener.close(), 'close');
  }
  return undefined;
}

const startLimitMs = 180_000;

export async function untilAnswering(server: Server, runtime: Runtime): Promise<void> {
  const deadline = Date.now() + startLimitMs;
  for (;;) {
    try {
      return await server.probe();
    } catch (error) {
      const see = `See ${runtime.logOf(server)}`;
      if (!(await runtime.isRunning(server))) throw new Error(`${server.name} stopped while starting. ${see}`);
      if (Date.now() > deadline) throw new Error(`${server.name} does not answer: ${messageOf(error)}. ${see}`);
    }
    await sleep(250);
  }
}
