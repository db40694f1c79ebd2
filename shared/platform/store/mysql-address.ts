import type { ConnectionOptions } from 'mysql2';
import { AddressOptions, addressError } from './mysql-address-options.js';
import { readTlsOptions, socketsForIdentityCheck } from './mysql-tls.js';

/** Options of other clients that do not bear on safety, and that Belfry decides for itself or has no use for. */
const withoutEffect = [
  // Time zones and character sets
  `serverTimezone connectionTimeZone forceConnectionTimeZoneToSession useTimezone useLegacyDatetimeCode timezone loc
  useJDBCCompliantTimezoneShift preserveInstants zeroDateTimeBehavior parseTime dateStrings useUnicode characterEncoding
  characterSetResults connectionCollation charset collation`,
  // How rows are read and statements are sent
  `tinyInt1isBit transformedBitIsBoolean supportBigNumbers bigNumberStrings decimalNumbers useAffectedRows allowMultiQueries
  multipleStatements multiStatements rewriteBatchedStatements interpolateParams useServerPrepStmts cachePrepStmts
  prepStmtCacheSize prepStmtCacheSqlLimit useCursorFetch useLocalSessionState useOldAliasMetadataBehavior
  useInformationSchema nullCatalogMeansCurrent nullDatabaseMeansCurrent cacheResultSetMetadata cacheServerConfiguration
  elideSetAutoCommits maintainTimeStats maxAllowedPacket useCompression`,
  // Pools and timeouts
  `autoReconnect autoReconnectForPools failOverReadOnly maxReconnects initialTimeout connectTimeout socketTimeout timeout
  readTimeout writeTimeout tcpKeepAlive enableKeepAlive keepAliveInitialDelay connectionLimit poolTimeout`,
].flatMap((names) => names.split(/\s+/));

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    throw addressError('has a % that starts no escape. Write it as %25');
  }
}

/** Gives the driver only options that Belfry has read itself, so that none is dropped, or changes the rows, unnoticed. */
export function readMysqlAddress(address: string): ConnectionOptions {
  const url = new URL(address);
  // A password that was not escaped spills into the other parts, which errors quote.
  if (url.hash || [url.pathname, ...url.searchParams.keys()].some((part) => part.includes('@'))) {
    throw addressError('has a special character out of place. In a password, write / ? # @ as %2F %3F %23 %40');
  }
  if (url.pathname.length < 2) throw addressError('names no database; end it with one, as in mysql://host:3306/belfry');
  const options = new AddressOptions(url.searchParams);
  const [user, password] = [options.take('user'), options.take('password')];
  const connection: ConnectionOptions = {
    host: decode(url.hostname.replace(/^\[|\]$/g, '')),
    port: Number(url.port || 3306),
    database: decode(url.pathname.slice(1)),
    user: decode(url.username) || user,
    password: decode(url.password) || password,
    ssl: readTlsOptions(options),
    allowPublicKeyRetrieval: options.takeFlag('allowPublicKeyRetrieval', 'get-server-public-key'),
    serverPublicKey: options.take('serverPublicKey'),
    enableCleartextPlugin: options.takeFlag('enableCleartextPlugin', 'allowCleartextPasswords'),
    socketPath: options.take('socketPath', 'socket'),
    localAddress: options.take('localAddress'),
    compress: options.takeFlag('compress'),
  };
  options.refuseAllBut(withoutEffect);
  return { ...connection, stream: socketsForIdentityCheck(connection) };
}
