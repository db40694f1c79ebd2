import { describeBytes } from '../../../schemas/limits.js';
import { DatabaseError } from './store.js';

/** By name, as SHOW VARIABLES gives them. Unlike a SELECT, it passes over those that a server lacks. */
export type ServerVariables = Partial<Record<(typeof variableNames)[number], string>>;

export const variableNames = [
  'version',
  'tidb_txn_mode',
  'log_bin',
  'binlog_format',
  'max_allowed_packet',
  'read_only',
  'innodb_read_only',
  'transaction_read_only',
  'auto_increment_increment',
  'wsrep_on',
] as const;

/** The first with `VALUES ROW`. */
export const oldestVersion = '8.0.19';

/** A full batch takes up to 6 MB, and then its last row: a child's input of over 4 MiB, which escaping can double. */
const leastPacketBytes = 16 * 2 ** 20;

/** Oracle's builds and those of Linux distributions, Percona and the large clouds. They all number rows as InnoDB does. */
const knownBuild = /^[\d.]+(-(\d[\w.+~]*|log|commercial|enterprise|advanced|cloud|google|azure))*$/;

function reasonToRefuse(variables: ServerVariables): string | undefined {
  const { version = '' } = variables;
  const useMysql = `Use MySQL ${oldestVersion} or later`;
  if (/tidb/i.test(version) || variables.tidb_txn_mode !== undefined) {
    return `The server is TiDB, which accepts SKIP LOCKED but takes no lock, so a job could run twice. ${useMysql}`;
  }
  if (/mariadb/i.test(version)) {
    return `The server is MariaDB (${version}), which lacks SQL that Belfry needs, such as FOR SHARE. ${useMysql}`;
  }
  if (version.localeCompare(oldestVersion, 'en', { numeric: true }) < 0) {
    return `The server has version ${version}, which lacks SQL that Belfry needs. ${useMysql}`;
  }
  if (variables.log_bin === 'ON' && variables.binlog_format === 'STATEMENT') {
    return 'The binary log records statements, which is not safe with SKIP LOCKED and READ COMMITTED. Set binlog_format to ROW';
  }
  const packetBytes = Number(variables.max_allowed_packet);
  if (packetBytes < leastPacketBytes) {
    const [has, needs] = [packetBytes, leastPacketBytes].map(describeBytes);
    return `max_allowed_packet is ${has}, too small for a large batch. Set it to ${needs} (${leastPacketBytes}) or more`;
  }
  return undefined;
}

/** Throws unless Belfry can safely work on this server now. */
export function checkServer(variables: ServerVariables): void {
  const reason = reasonToRefuse(variables);
  if (reason) throw new DatabaseError(`MySQL: ${reason}`, 'setup');
  const { read_only, innodb_read_only, transaction_read_only } = variables;
  if ([read_only, innodb_read_only, transaction_read_only].includes('ON')) throw readOnlyError();
}

/** An outage, since a switchover ends. */
export function readOnlyError(): DatabaseError {
  return new DatabaseError(
    'MySQL: The server is read-only. Unless a switchover is in progress, connect to the primary',
  );
}

/**
 * InnoDB numbers the rows of an INSERT … VALUES without gaps in every `innodb_autoinc_lock_mode`, in steps of
 * `auto_increment_increment`. Belfry sets that to 1, but Galera sets it again as members come and go.
 */
export function promisesConsecutiveIds({ version = '', auto_increment_increment, wsrep_on }: ServerVariables): boolean {
  return knownBuild.test(version) && auto_increment_increment === '1' && wsrep_on !== 'ON';
}
