import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { ports, stackDir } from './layout.js';
import { runProgram } from './program.js';
import type { Runtime, Server } from './server.js';

// Named after the clone, so that `down` in one never ends the containers of another.
const project = `belfry-stack-${createHash('sha256').update(stackDir).digest('hex').slice(0, 8)}`;

const dataDirs: Record<string, string> = { mysql: '/var/lib/mysql', redis: '/data', kafka: '/var/lib/kafka/data' };

function compose(...args: string[]): Promise<string> {
  return runProgram('docker', ['compose', '-p', project, '-f', join(import.meta.dirname, 'compose.yaml'), ...args], {
    STACK_DIR: stackDir,
    MYSQL_PORT: String(ports.mysql),
    REDIS_PORT: String(ports.redis),
    KAFKA_PORT: String(ports.kafka),
    KAFKA_SECURE_PORT: String(ports.kafkaSecure),
  });
}

/** Runs each server in a container, on the same configuration as a native one. */
export class ComposeRuntime implements Runtime {
  static async isAvailable(): Promise<boolean> {
    try {
      await compose('ps');
      return true;
    } catch {
      return false;
    }
  }

  async isRunning(server: Server): Promise<boolean> {
    return (await compose('ps', '--quiet', '--status', 'running', server.name)).trim() !== '';
  }

  async start(server: Server): Promise<void> {
    await server.configure({ bindAddress: '0.0.0.0', configDir: '/stack', dataDir: dataDirs[server.name] ?? '/data' });
    await compose('up', '--detach', server.name);
  }

  async stop(server: Server, signal: 'SIGTERM' | 'SIGKILL'): Promise<void> {
    await compose('stop', '--timeout', signal === 'SIGKILL' ? '0' : '60', server.name);
  }

  async remove(): Promise<void> {
    await compose('down', '--volumes', '--timeout', '0');
  }

  logOf(server: Server): string {
    return `docker compose -p ${project} logs ${server.name}`;
  }
}
