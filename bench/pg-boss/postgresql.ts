import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { chown, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { account, host, ports, stackDir } from '../../scripts/stack/layout.js';
import { runProgram } from '../../scripts/stack/program.js';
import { Child, secondsPerTick } from '../child.js';
import { until } from '../waiting.js';

const port = Math.max(...Object.values(ports)) + 1;

const settings = {
  listen_addresses: host,
  port,
  unix_socket_directories: '',
  // As durable as MySQL is here, and with as large a cache.
  fsync: 'on',
  synchronous_commit: 'on',
  shared_buffers: '512MB',
  // Each fetch sorts the jobs that are due, which must not spill to disk.
  work_mem: '64MB',
  log_min_messages: 'fatal',
};

// PostgreSQL does not run as root, so root runs it as `nobody`, who cannot read the downloads in root's home.
const nobody = process.getuid?.() === 0 ? 65534 : undefined;
const installDir = join(stackDir, 'postgresql');

function command(name: string, ...args: string[]): [string, ...string[]] {
  const program = join(installDir, 'bin', name);
  if (!nobody) return [program, ...args];
  return ['setpriv', `--reuid=${nobody}`, `--regid=${nobody}`, '--clear-groups', program, ...args];
}

/** Of a process, its children and those that have ended, from Linux's `/proc`. */
function ticksOfFamily(pid: number): number {
  let ticks = 0;
  for (const entry of readdirSync('/proc').filter(Number)) {
    try {
      const fields = readFileSync(`/proc/${entry}/stat`, 'utf8').split(') ')[1]?.split(' ').map(Number) ?? [];
      if (Number(entry) === pid || fields[1] === pid) ticks += fields.slice(11, 15).reduce((sum, each) => sum + each);
    } catch {
      // It ended since it was listed.
    }
  }
  return ticks;
}

export interface Postgresql {
  url: string;
  cpuSeconds(): number;
  /** Waits for its clients to leave, and deletes its data. */
  remove(): Promise<void>;
}

/** An empty server, with its data beside the other servers'. */
export async function startPostgresql(): Promise<Postgresql> {
  if (!existsSync(installDir)) {
    console.error(`Fetching PostgreSQL into ${installDir}`);
    await runProgram('micromamba', ['create', '-y', '-p', installDir, '-c', 'conda-forge', 'postgresql=18']);
  }
  const folder = await mkdtemp(`${installDir}-`);
  const [data, passwordFile] = [join(folder, 'data'), join(folder, 'password')];
  await writeFile(passwordFile, account.password);
  if (nobody) for (const path of [folder, passwordFile]) await chown(path, nobody, nobody);
  const login = [`--username=${account.username}`, `--pwfile=${passwordFile}`, '--auth=scram-sha-256'];
  const [program, ...args] = command('initdb', '-D', data, '--no-locale', '--encoding=UTF8', ...login);
  await runProgram(program, args);
  const options = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
  const server = new Child('postgresql', command('postgres', '-D', data, ...options), {});
  const pidFile = join(data, 'postmaster.pid');
  await until('PostgreSQL to start', () => {
    if (server.process.exitCode !== null) throw new Error(`PostgreSQL stopped while starting. Is port ${port} taken?`);
    return existsSync(pidFile) && /^ready/m.test(readFileSync(pidFile, 'utf8'));
  });
  return {
    url: `postgres://${account.username}:${account.password}@${host}:${port}/postgres`,
    cpuSeconds: () => ticksOfFamily(server.pid) * secondsPerTick,
    remove: async () => {
      await server.stop();
      await rm(folder, { recursive: true });
    },
  };
}
