import { readFileSync } from 'node:fs';
import { connect, isIP, type Socket } from 'node:net';
import type { ConnectionOptions, SslOptions } from 'mysql2';
import { z } from 'zod';
import { type AddressOptions, addressError } from './mysql-address-options.js';

/** Each level checks all that the one before it does. */
const [off, encrypted, trusted, named] = [0, 1, 2, 3];

// Belfry never falls back to a plain connection, so "preferred" means "required".
const modes = {
  DISABLED: off,
  PREFERRED: encrypted,
  REQUIRED: encrypted,
  VERIFY_CA: trusted,
  VERIFY_IDENTITY: named,
  disable: off,
  prefer: encrypted,
  require: encrypted,
  trust: encrypted,
  'verify-full': named,
};
const goModes = { true: named, false: off, 'skip-verify': encrypted, preferred: encrypted };
const prismaModes = { strict: named, accept_invalid_certs: encrypted };

const text = z.string().optional();
const pem = z.union([z.string(), z.array(z.string())]).optional();
const version = z.enum(['TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3']).optional();
const driverOptionsSchema = z.strictObject({
  rejectUnauthorized: z.boolean().optional(),
  verifyIdentity: z.boolean().optional(),
  ca: pem,
  cert: pem,
  key: pem,
  crl: pem,
  passphrase: text,
  ciphers: text,
  minVersion: version,
  maxVersion: version,
});

/** `ssl` is a flag, or the driver's own options as JSON. */
function readSsl(value: string | undefined): { level?: number; settings?: SslOptions } {
  if (value === undefined) return {};
  if (/^(true|1)$/i.test(value)) return { level: named };
  if (/^(false|0)$/i.test(value)) return { level: off };
  try {
    const settings = driverOptionsSchema.parse(JSON.parse(value));
    if (settings.rejectUnauthorized === false) return { level: encrypted, settings };
    return { level: settings.verifyIdentity === false ? trusted : named, settings };
  } catch {
    const keys = Object.keys(driverOptionsSchema.shape).join(', ');
    throw addressError(`has an unknown value for ssl. It must be JSON, as in ?ssl={}, with any of ${keys}; or a flag`);
  }
}

function takeFile(options: AddressOptions, ...names: string[]): string | undefined {
  const path = options.take(...names);
  try {
    return path === undefined ? undefined : readFileSync(path, 'utf8');
  } catch (error) {
    throw addressError(`names a file in ${names[0]} that cannot be read (${(error as { code?: string }).code})`);
  }
}

/** Reads the spellings of the mysql client, JDBC, Go and others. Where several are given, the strictest counts. */
export function readTlsOptions(options: AddressOptions): SslOptions | undefined {
  const { level, settings } = readSsl(options.take('ssl'));
  const ca = takeFile(options, 'ssl-ca', 'sslrootcert');
  const [cert, key] = [takeFile(options, 'ssl-cert'), takeFile(options, 'ssl-key')];
  if ((cert === undefined) !== (key === undefined)) {
    throw addressError("needs ssl-cert and ssl-key together. The file of the server's authority goes in ssl-ca");
  }
  const versions = options.take('tls-version', 'tlsVersions', 'enabledTLSProtocols');
  const useSsl = options.takeFlag('useSSL');
  const levels = [
    level,
    options.takeChoice(modes, 'ssl-mode'),
    options.takeChoice(goModes, 'tls'),
    options.takeChoice(prismaModes, 'sslaccept'),
    useSsl === undefined ? undefined : useSsl ? encrypted : off,
    options.takeFlag('requireSSL') ? encrypted : undefined,
    options.takeFlag('verifyServerCertificate', 'ssl-verify-cert') ? trusted : undefined,
    options.takeFlag('ssl-verify-identity') ? named : undefined,
    ca === undefined ? undefined : trusted,
    cert === undefined ? undefined : encrypted,
  ].filter((asked) => asked !== undefined);
  if (levels.length === 0 && versions !== undefined) levels.push(encrypted);
  const strictest = Math.max(off, ...levels);
  if (strictest === off) return undefined;
  if (levels.includes(off)) throw addressError('turns TLS both on and off. Keep only ssl-mode');
  return {
    ...settings,
    ...(ca !== undefined && { ca }),
    ...(cert !== undefined && { cert, key }),
    // Node offers nothing older than 1.2.
    ...(versions?.toLowerCase() === 'tlsv1.3' && { minVersion: 'TLSv1.3' }),
    rejectUnauthorized: strictest >= trusted,
    verifyIdentity: strictest >= named,
  };
}

/**
 * For an IP address, the driver gives Node no host to look for in the certificate. Node then takes the socket's `_host`,
 * which it sets only for names, or else `localhost`. This opens sockets as the driver does, but with `_host` set.
 */
export function socketsForIdentityCheck({
  host = '',
  port = 0,
  socketPath,
  ssl,
}: ConnectionOptions): (() => Socket) | undefined {
  if (!isIP(host) || typeof ssl !== 'object' || !ssl.verifyIdentity) return undefined;
  const target = socketPath ? { path: socketPath } : { host, port, noDelay: true, keepAlive: true };
  return () => Object.assign(connect(target), { _host: host });
}
