import type { AddressInfo } from 'node:net';
import Fastify, { type FastifyInstance } from 'fastify';
import { limits } from '../../schemas/limits.js';
import { trustProxies } from '../../services/api/access/client-address.js';
import { refuseAddress } from '../../services/api/problem.js';
import { defaultPort, type StartOptions } from './options.js';

export function createServer(trustedProxies: string[]): FastifyInstance {
  return Fastify({
    // A timer's key is a path parameter, and one character may take nine to escape.
    routerOptions: { maxParamLength: 9 * limits.keyLength },
    trustProxy: trustProxies(trustedProxies),
    requestTimeout: 60_000,
    frameworkErrors: refuseAddress,
  });
}

/** Returns the server's address. */
export async function listen(server: FastifyInstance, { host, port, services }: StartOptions): Promise<string> {
  try {
    await server.listen({ host, port: port ?? defaultPort });
  } catch (error) {
    if ((error as { code?: string }).code !== 'EADDRINUSE') throw error;
    if (port !== undefined || services.includes('api')) {
      throw new Error(`Port ${port ?? defaultPort} is in use. Stop what holds it, or choose another with --port`);
    }
    // Only the probes are served, so several workers on one machine need no flags.
    await server.listen({ host, port: 0 });
  }
  const reachable = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host;
  const name = reachable.includes(':') ? `[${reachable}]` : reachable;
  return `http://${name}:${(server.server.address() as AddressInfo).port}`;
}
