import { expect, test } from 'vitest';
import { classifyMysqlError } from '../../../../shared/platform/store/mysql-errors.js';
import { checkServer, promisesConsecutiveIds } from '../../../../shared/platform/store/mysql-server.js';

const sound = { version: '8.4.2', max_allowed_packet: '67108864', auto_increment_increment: '1' };

test.each([
  [{ version: '5.7.44-log' }, 'version 5.7.44-log'],
  [{ version: '8.0.18' }, 'Use MySQL 8.0.19 or later'],
  [{ version: '8.0.4-rc' }, 'Use MySQL 8.0.19 or later'],
  [{ version: '8.0.11-TiDB-v8.5.0' }, 'is TiDB'],
  [{ version: '8.0.30', tidb_txn_mode: 'pessimistic' }, 'is TiDB'],
  [{ version: '10.11.19-MariaDB-0+deb12u1' }, 'is MariaDB'],
])('a server with %j is refused', (variables, words) => {
  expect(() => checkServer({ ...sound, ...variables })).toThrow(
    expect.objectContaining({ kind: 'setup', message: expect.stringContaining(words) }),
  );
});

test.each([
  [{ version: '8.0.19' }, true],
  [{ version: '8.0.41-0ubuntu0.22.04.1' }, true],
  [{ version: '8.0.36-28' }, true],
  [{ version: '8.0.31-google' }, true],
  [{ version: '10.0.0' }, true],
  [{ log_bin: 'OFF', binlog_format: 'STATEMENT' }, true],
  [{ version: '8.0.30-Vitess' }, false],
  [{ version: '8.0.36-28.1', wsrep_on: 'ON' }, false],
])('a server with %j is taken, and promises consecutive ids: %s', (variables, promises) => {
  checkServer({ ...sound, ...variables });
  expect(promisesConsecutiveIds({ ...sound, ...variables })).toBe(promises);
});

test.each([
  [{ code: 'ECONNRESET', errno: -104 }, 'outage'],
  [{ code: 'PROTOCOL_CONNECTION_LOST' }, 'outage'],
  [{ code: 'HANDSHAKE_SSL_ERROR', message: 'read ECONNRESET' }, 'outage'],
  [{ code: 'ER_NET_READ_INTERRUPTED', errno: 1159, sqlState: '08S01' }, 'outage'],
  [{ code: 'ER_RECORD_FILE_FULL', errno: 1114, sqlState: 'HY000' }, 'outage'],
  [{ code: 'EE_WRITE', errno: 3, sqlState: 'HY000' }, 'outage'],
  [{ errno: 2013, sqlState: 'HY000' }, 'outage'],
  [{ errno: 9001, sqlState: 'HY000' }, 'outage'],
  [{ code: 'ER_DATA_TOO_LONG', errno: 1406, sqlState: '22001' }, 'statement'],
  [{ errno: 6999, sqlState: 'HY000' }, 'statement'],
])('the error %j is a fault of kind %s', (error, fault) => {
  expect(classifyMysqlError(error)).toBe(fault);
});
