import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { open, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { host, stackDir } from './layout.js';
import { runProgram } from './program.js';
import { type Placement, type Runtime, type Server, takenPortOf } from './server.js';

const stopLimitMs = 60_000;

function pathOf(server: Server, file = ''): string {
  return join(stackDir, server.name, file);
}

function commandLineOf(pid: number): Promise<string> {
  return existsSync('/proc/self')
    ? readFile(`/proc/${pid}/cmdline`, 'utf8')
    : runProgram('ps', ['-ww', '-o', 'command=', '-p', String(pid)]);
}

/** Pids are reused, so the recorded one counts only while its command line names the server's folder. */
export async function livePid(server: Server): Promise<number | undefined> {
  try {
    const pid = Number(await readFile(pathOf(server, 'pid'), 'utf8'));
    return (await commandLineOf(pid)).includes(pathOf(server)) ? pid : undefined;
  } catch {
    return undefined;
  }
}

/** Runs each server as a detached process of this host. */
export class NativeRuntime implements Runtime {
  async isRunning(server: Server): Promise<boolean> {
    return (await livePid(server)) !== undefined;
  }

  async start(server: Server): Promise<void> {
    const placement: Placement = { bindAddress: host, configDir: pathOf(server), dataDir: pathOf(server, 'data') };
    await server.configure(placement);
    const [program, ...args] = await server.prepare(placement);
    const log = await open(this.logOf(server), 'a');
    try {
      const child = spawn(program, args, { cwd: pathOf(server), detached: true, stdio: ['ignore', log.fd, log.fd] });
      await once(child, 'spawn');
      child.unref();
      await writeFile(pathOf(server, 'pid'), String(child.pid));
    } finally {
      await log.close();
    }
  }

  async stop(server: Server, signal: 'SIGTERM' | 'SIGKILL'): Promise<void> {
    const pid = await livePid(server);
    if (pid === undefined) return;
    process.kill(pid, signal);
    const deadline = Date.now() + stopLimitMs;
    // A dying process loses its command line before it closes its sockets.
    while ((await this.isRunning(server)) || (await takenPortOf(server))) {
      if (Date.now() > deadline) {
        const fault = (await this.isRunning(server)) ? `did not stop on ${signal}` : 'stopped, but its port is taken';
        throw new Error(`${server.name} (pid ${pid}) ${fault}.`);
      }
      await sleep(50);
    }
    await rm(pathOf(server, 'pid'), { force: true });
  }

  async remove(servers: Server[]): Promise<void> {
    // The data is about to go, so an orderly shutdown would only be slower.
    await Promise.all(servers.map((server) => this.stop(server, 'SIGKILL')));
  }

  logOf(server: Server): string {
    return pathOf(server, 'server.log');
  }
}
