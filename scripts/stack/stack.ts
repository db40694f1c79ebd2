import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ComposeRuntime } from './compose-runtime.js';
import { kafka } from './kafka.js';
import { stackDir } from './layout.js';
import { mysql } from './mysql.js';
import { NativeRuntime } from './native-runtime.js';
import { redis } from './redis.js';
import { type Runtime, type Server, takenPortOf, untilAnswering } from './server.js';

export const servers: Server[] = [mysql, redis, kafka];

const runtimeFile = join(stackDir, 'runtime');

/** The choice is recorded, so a stack is stopped the way it was started even if Docker has come or gone since. */
async function currentRuntime(): Promise<Runtime> {
  if (!existsSync(runtimeFile)) {
    const choice = (await ComposeRuntime.isAvailable()) ? 'compose' : 'native';
    await mkdir(stackDir, { recursive: true });
    await writeFile(runtimeFile, choice);
  }
  return (await readFile(runtimeFile, 'utf8')) === 'compose' ? new ComposeRuntime() : new NativeRuntime();
}

async function requireFreePorts(server: Server): Promise<void> {
  const port = await takenPortOf(server);
  if (port === undefined) return;
  throw new Error(
    `Port ${port}, which ${server.name} needs, is taken. Stop what holds it (the stack of another clone?), ` +
      'or set STACK_PORT to the first of five free ports.',
  );
}

/** Starts those of the servers that are not running, and waits until all of them answer. */
export async function start(wanted: Server[]): Promise<void> {
  const runtime = await currentRuntime();
  const stopped: Server[] = [];
  for (const server of wanted) {
    if (await runtime.isRunning(server)) continue;
    await requireFreePorts(server);
    await mkdir(join(stackDir, server.name), { recursive: true });
    stopped.push(server);
  }
  // In turn, because Compose calls made together race to create the project's network.
  for (const server of stopped) await runtime.start(server);
  await Promise.all(wanted.map((server) => untilAnswering(server, runtime)));
}

/** Stops one server and keeps its data. */
export async function stop(server: Server, signal: 'SIGTERM' | 'SIGKILL'): Promise<void> {
  await (await currentRuntime()).stop(server, signal);
}

/** Ends every server and deletes its data. */
export async function remove(): Promise<void> {
  if (existsSync(runtimeFile)) await (await currentRuntime()).remove(servers);
  await rm(stackDir, { recursive: true, force: true, maxRetries: 5 });
}
