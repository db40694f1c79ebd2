import { existsSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createConnection } from 'mysql2/promise';
import { condaProgram } from './downloads.js';
import { account, ports, stackDir, variables } from './layout.js';
import { runProgram } from './program.js';
import type { Placement, Server } from './server.js';

// Every privilege, because each test makes a database of its own.
const initSql = `CREATE DATABASE IF NOT EXISTS belfry;
CREATE USER IF NOT EXISTS '${account.username}'@'%' IDENTIFIED BY '${account.password}';
GRANT ALL ON *.* TO '${account.username}'@'%';
`;

// No test on the usual stack ends MySQL, so its commits need not wait for the disk.
// The fault suite and the benchmark set STACK_PORT, and get a server that flushes both logs at each commit.
const flushes = process.env.STACK_PORT ? 1 : 0;

function options({ bindAddress, configDir, dataDir }: Placement): string {
  return `[mysqld]
bind-address=${bindAddress}
port=${ports.mysql}
mysqlx=OFF
skip-name-resolve
datadir="${dataDir}"
init-file="${configDir}/init.sql"
max-connections=500
innodb-buffer-pool-size=512M
innodb-flush-log-at-trx-commit=${flushes}
sync-binlog=${flushes}
# Tests make and drop thousands of tables.
innodb-file-per-table=OFF
# Not UTC, to expose any statement that leans on the server's zone.
default-time-zone=-08:00
`;
}

export const mysql: Server = {
  name: 'mysql',
  variable: 'BELFRY_MYSQL_URL',
  ports: [ports.mysql],

  async configure(placement: Placement): Promise<void> {
    await writeFile(join(stackDir, 'mysql', 'init.sql'), initSql);
    await writeFile(join(stackDir, 'mysql', 'my.cnf'), options(placement));
  },

  async prepare({ configDir, dataDir }: Placement): Promise<[string, ...string[]]> {
    const mysqld = await condaProgram('mysqld');
    const user = process.getuid?.() === 0 ? ['--user=root'] : [];
    if (!existsSync(dataDir)) {
      // Made aside, so that an interrupted run leaves nothing that looks finished.
      const partial = `${dataDir}.partial`;
      await rm(partial, { recursive: true, force: true });
      await runProgram(mysqld, ['--no-defaults', ...user, '--initialize-insecure', `--datadir=${partial}`]);
      await rename(partial, dataDir);
    }
    // The socket's path is relative to the data folder: a full one can pass the limit of 107 bytes.
    return [mysqld, `--defaults-file=${join(configDir, 'my.cnf')}`, ...user, '--socket=mysql.sock'];
  },

  async probe(): Promise<void> {
    const connection = await createConnection({ uri: variables.BELFRY_MYSQL_URL, connectTimeout: 5000 });
    await connection.end();
  },
};
