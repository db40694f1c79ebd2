import type { QueryError } from 'mysql2';
import type { Fault } from './knex-store.js';

/** The codes of MySQL's error list that say nothing against the statement, without their `ER_`. */
const codes = {
  duplicate: 'DUP_ENTRY DUP_KEY DUP_UNIQUE DUP_ENTRY_WITH_KEY_NAME DUP_UNKNOWN_IN_INDEX',
  race: `LOCK_DEADLOCK LOCK_WAIT_TIMEOUT LOCK_NOWAIT LOCK_ABORTED LOCK_REFUSED_BY_ENGINE USER_LOCK_DEADLOCK CHECKREAD
    TABLE_DEF_CHANGED NEED_REPREPARE AUTO_INCREMENT_CONFLICT TRANSACTION_ROLLBACK_DURING_COMMIT`,
  setup: [
    // The account
    `ACCESS_DENIED_ERROR ACCESS_DENIED_NO_PASSWORD_ERROR DBACCESS_DENIED_ERROR TABLEACCESS_DENIED_ERROR
    COLUMNACCESS_DENIED_ERROR SPECIFIC_ACCESS_DENIED_ERROR PROCACCESS_DENIED_ERROR DB_ACCESS_DENIED HOST_NOT_PRIVILEGED
    ACCOUNT_HAS_BEEN_LOCKED MUST_CHANGE_PASSWORD MUST_CHANGE_PASSWORD_LOGIN NOT_SUPPORTED_AUTH_MODE PLUGIN_IS_NOT_LOADED
    AUDIT_API_ABORT NO_SUCH_USER SECURE_TRANSPORT_REQUIRED USER_ACCESS_DENIED_FOR_USER_ACCOUNT_BLOCKED_BY_PASSWORD_LOCK`,
    // The schema, as during an upgrade or a restore
    `BAD_DB_ERROR NO_DB_ERROR NO_SUCH_DB NO_SUCH_TABLE BAD_TABLE_ERROR UNKNOWN_TABLE BAD_FIELD_ERROR KEY_DOES_NOT_EXITS
    NO_DEFAULT_FOR_FIELD TABLE_NEEDS_UPGRADE TABLE_NEEDS_REBUILD SP_DOES_NOT_EXIST`,
    // The server's settings
    `UNKNOWN_COLLATION UNKNOWN_SYSTEM_VARIABLE UNKNOWN_STORAGE_ENGINE DISABLED_STORAGE_ENGINE TABLE_WITHOUT_PK
    BINLOG_STMT_MODE_AND_ROW_ENGINE BINLOG_UNSAFE_AND_STMT_ENGINE UPDATE_WITHOUT_KEY_IN_SAFE_MODE TOO_BIG_SELECT
    BEFORE_DML_VALIDATION_ERROR`,
  ].join(' '),
  outage: [
    // Read-only
    `OPTION_PREVENTS_STATEMENT READ_ONLY_MODE READ_ONLY_TRANSACTION CANT_EXECUTE_IN_READ_ONLY_TRANSACTION OPEN_AS_READONLY
    INNODB_READ_ONLY INNODB_FORCED_RECOVERY SCHEMA_READ_ONLY CANT_UPDATE_WITH_READLOCK`,
    // Stopping, killed, or out of its group. Galera answers UNKNOWN_COM_ERROR, and proxies UNKNOWN_ERROR.
    `SERVER_SHUTDOWN NORMAL_SHUTDOWN FORCING_CLOSE SERVER_OFFLINE_MODE SERVER_ISNT_AVAILABLE SESSION_WAS_KILLED
    QUERY_INTERRUPTED QUERY_TIMEOUT FILSORT_ABORT CLIENT_INTERACTION_TIMEOUT UNKNOWN_COM_ERROR UNKNOWN_ERROR RUN_HOOK_ERROR
    GR_HOLD_WAIT_TIMEOUT GR_HOLD_KILLED GR_HOLD_MEMBER_STATUS_ERROR GRP_TRX_CONSISTENCY_NOT_ALLOWED
    GRP_TRX_CONSISTENCY_BEFORE GRP_TRX_CONSISTENCY_AFTER_ON_TRX_BEGIN GRP_TRX_CONSISTENCY_BEGIN_NOT_ALLOWED
    OPERATION_NOT_ALLOWED_ON_GR_SECONDARY OPERATION_NOT_ALLOWED_WHILE_PRIMARY_CHANGE_IS_RUNNING`,
    // Out of connections, memory or ids
    `CON_COUNT_ERROR TOO_MANY_USER_CONNECTIONS USER_LIMIT_REACHED HOST_IS_BLOCKED CANT_CREATE_THREAD OUTOFMEMORY
    OUT_OF_RESOURCES ENGINE_OUT_OF_MEMORY STD_BAD_ALLOC_ERROR DA_OOM DA_GLOBAL_CONN_LIMIT DA_CONN_LIMIT
    MDL_OUT_OF_RESOURCES LOCK_TABLE_FULL TOO_MANY_CONCURRENT_TRXS AUTOINC_READ_FAILED GNO_EXHAUSTED`,
    // A disk that is full or failing
    `DISK_FULL DISK_FULL_NOWAIT RECORD_FILE_FULL INNODB_UNDO_LOG_FULL TEMP_FILE_WRITE_FAILURE NO_SESSION_TEMP
    CANT_CREATE_FILE CANT_CREATE_TABLE CANT_OPEN_FILE CANT_GET_STAT CANT_READ_DIR CANT_LOCK FILE_NOT_FOUND FILE_USED
    ERROR_ON_READ ERROR_ON_WRITE ERROR_ON_CLOSE ERROR_ON_RENAME IO_READ_ERROR IO_WRITE_ERROR GET_ERRNO GET_ERRMSG
    GET_TEMPORARY_ERRMSG ERROR_DURING_COMMIT ERROR_DURING_ROLLBACK ERROR_DURING_FLUSH_LOGS NO_UNIQUE_LOGFILE
    BINLOG_LOGGING_IMPOSSIBLE BINLOG_ROW_LOGGING_FAILED BINLOG_FATAL_ERROR RPL_ENCRYPTION_FAILED_TO_ENCRYPT`,
    // Damaged or missing files
    `KEY_NOT_FOUND NOT_KEYFILE NOT_FORM_FILE CRASHED_ON_USAGE CRASHED_ON_REPAIR INDEX_CORRUPT INNODB_INDEX_CORRUPT
    TABLE_CORRUPT FILE_CORRUPT TABLESPACE_MISSING TABLESPACE_MISSING_WITH_NAME TABLESPACE_DISCARDED
    CANNOT_FIND_KEY_IN_KEYRING INTERNAL_ERROR`,
  ].join(' '),
};

const faultsByCode = new Map(
  Object.entries(codes).flatMap(([fault, names]) => names.split(/\s+/).map((name) => [`ER_${name}`, fault as Fault])),
);

/** The other numbers belong to the server's files and engines, to clients, and to proxies and hosted services. */
function isServerNumber(errno: number): boolean {
  return (errno >= 1000 && errno < 2000) || (errno >= 3000 && errno < 7000);
}

/** What to do about an error, by its code, where the server's own words do not say. */
export const mysqlFixes: Record<string, string> = {
  ER_BAD_DB_ERROR: 'Create it with CREATE DATABASE, or correct the name in the address',
  // A user with no rights to a name gets this whether or not the database exists.
  ER_DBACCESS_DENIED_ERROR: 'Check the name in the address, create the database if need be, and GRANT it to this user',
  ER_SECURE_TRANSPORT_REQUIRED: 'Add ssl-mode=VERIFY_IDENTITY, or another mode of TLS, to the address',
  HANDSHAKE_NO_SSL_SUPPORT:
    'Turn TLS on in the server, or give the address ssl-mode=DISABLED and no other option of TLS',
  HANDSHAKE_SSL_ERROR:
    "Check the address: ssl-ca names the server's authority, and the host is a name in its certificate",
};

const driverSetupCodes = ['HANDSHAKE_NO_SSL_SUPPORT', 'PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED'];

export function classifyMysqlError(error: unknown): Fault {
  const { code = '', errno = 0, sqlState = '', message } = error as Partial<QueryError>;
  const known = faultsByCode.get(code);
  if (known) return known;
  if (driverSetupCodes.includes(code)) return 'setup';
  // A connection that is lost during the handshake has this code too.
  if (code === 'HANDSHAKE_SSL_ERROR' && /certificate/i.test(message ?? '')) return 'setup';
  // Its SQLSTATE says that the connection failed, but it is the statement's size that ended it.
  if (code === 'ER_NET_PACKET_TOO_LARGE') return 'statement';
  return isServerNumber(errno) && !sqlState.startsWith('08') ? 'statement' : 'outage';
}
