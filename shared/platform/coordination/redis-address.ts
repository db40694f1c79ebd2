import { readFileSync } from 'node:fs';
import { type ConnectionOptions, createSecureContext } from 'node:tls';
import { messageOf, type Refusal, refusal } from '../../../schemas/errors.js';

type Kind = 'single' | 'sentinel' | 'cluster';

interface Host {
  host: string;
  port: number;
}

export interface RedisAddress {
  kind: Kind;
  hosts: Host[];
  /** Goes before every key. */
  keyPrefix: string;
  /** Under the names that ioredis has for them. */
  options: {
    username?: string | undefined;
    password?: string | undefined;
    db: number;
    tls?: ConnectionOptions | undefined;
    family: number;
    protocol: 2 | 3;
    connectionName?: string | undefined;
    path?: string | undefined;
    name?: string | undefined;
    sentinelUsername?: string | undefined;
    sentinelPassword?: string | undefined;
  };
}

// `URL` cannot read a list of hosts.
const shape = /^redis(s?)(?:\+(sentinel|cluster))?:\/\/(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(?:\?([^#]*))?(?:#.*)?$/is;
const hostShape = /^(?:\[([\da-f:.]+)\]|([\p{L}\p{N}_.-]+))(?::(\d*))?$/iu;
const encodingHint = 'In a password, write / ? # & + % as %2F %3F %23 %26 %2B %25';

const tlsOptions = ['caFile', 'certFile', 'keyFile', 'servername'];
const commonOptions = [
  'username',
  'password',
  'db',
  'tls',
  ...tlsOptions,
  'family',
  'protocol',
  'connectionName',
  'keyPrefix',
];
const knownOptions: Record<Kind, string[]> = {
  single: [...commonOptions, 'path'],
  sentinel: [...commonOptions, 'sentinelUsername', 'sentinelPassword'],
  cluster: commonOptions,
};

/** No message quotes a value: in a malformed address, any of them may be a part of the password. */
function invalid(message: string): Refusal {
  return refusal('invalid', 'BELFRY_REDIS_URL', message);
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw invalid(`has a % that starts no escape. ${encodingHint}`);
  }
}

function readHosts(list: string, kind: Kind): Host[] {
  const hosts = (list || (kind === 'single' ? 'localhost' : '')).split(',').map((text) => {
    const [, ipv6, host = ipv6, digits] = hostShape.exec(text) ?? [];
    const port = Number(digits || (kind === 'sentinel' ? 26379 : 6379));
    if (host && port >= 1 && port <= 65_535) return { host, port };
    throw invalid(`must give each server as host or host:port, with commas between them. ${encodingHint}`);
  });
  if (kind === 'single' && hosts.length > 1)
    throw invalid('has several hosts, so it must start with redis+sentinel:// or redis+cluster://');
  return hosts;
}

function readPath(path: string, query: URLSearchParams, kind: Kind): { name: string | undefined; db: number } {
  const segments = path.split('/').filter(Boolean);
  const name = kind === 'sentinel' ? decode(segments.shift() ?? '') : undefined;
  if (name === '')
    throw invalid('needs the name of the master, as in redis+sentinel://host1:26379,host2:26379/mymaster');
  const db = segments.join('/') || query.get('db') || '0';
  if (!/^\d{1,9}$/.test(db)) throw invalid(`must give its database as a number, such as /0. ${encodingHint}`);
  if (kind === 'cluster' && Number(db) !== 0)
    throw invalid('names a database, but a Redis Cluster has only 0; remove it');
  return { name, db: Number(db) };
}

function readQuery(text: string, kind: Kind): URLSearchParams {
  const query = new URLSearchParams(text);
  const unknown = [...query.keys()].find((name) => !knownOptions[kind].includes(name));
  if (unknown === undefined) return query;
  const mayBeSecret = /@|password=.*&/i.test(text) || !/^[\w.-]{1,40}$/.test(unknown);
  const known = `This kind of address takes ${knownOptions[kind].join(', ')}`;
  throw invalid(
    mayBeSecret ? `has an unknown option. ${known}. ${encodingHint}` : `has the unknown option ${unknown}. ${known}`,
  );
}

function choice(query: URLSearchParams, name: string, allowed: string[]): string | undefined {
  const value = query.get(name) ?? undefined;
  if (value === undefined || allowed.includes(value)) return value;
  throw invalid(`its option ${name} must be ${allowed.join(' or ')}`);
}

function readFile(query: URLSearchParams, name: string): string | undefined {
  const path = query.get(name);
  try {
    return path === null ? undefined : readFileSync(path, 'utf8');
  } catch (error) {
    throw invalid(`its ${name} cannot be read (${(error as NodeJS.ErrnoException).code})`);
  }
}

function readTls(query: URLSearchParams, isInScheme: boolean): ConnectionOptions | undefined {
  if (!choice(query, 'tls', ['true']) && !isInScheme) {
    const stray = tlsOptions.find((name) => query.has(name));
    if (stray) throw invalid(`has ${stray}, which is for TLS; start it with rediss in place of redis`);
    return undefined;
  }
  if (query.has('certFile') !== query.has('keyFile')) throw invalid('must have both certFile and keyFile, or neither');
  const [ca, cert, key] = ['caFile', 'certFile', 'keyFile'].map((name) => readFile(query, name));
  const tls = { ca, cert, key, servername: query.get('servername') ?? undefined };
  try {
    // ioredis would meet this fault only as it connects, and then never try again.
    createSecureContext(tls);
  } catch (error) {
    throw invalid(`its certFile and keyFile must be a PEM certificate and its key (${messageOf(error)})`);
  }
  return tls;
}

export function readRedisAddress(url: string): RedisAddress {
  const match = shape.exec(url);
  if (!match) throw invalid('must be an address that starts with redis:// or rediss://');
  const [, secure, variant = 'single', login = '', hostList = '', path = '', queryText = ''] = match;
  // With a / ? or # in the password, what comes before it would be taken for the host, and be shown in errors.
  if (/^[^/]*\/\/[^/?#]*(?:\/[^?]*|\?[^=]*|[^#]*#.*)@/s.test(url))
    throw invalid(`has an @ after its host. ${encodingHint}`);
  const kind = variant.toLowerCase() as Kind;
  const hosts = readHosts(hostList, kind);
  const query = readQuery(queryText, kind);
  const option = (name: string): string | undefined => query.get(name) || undefined;
  const [username = '', ...password] = login.split(':');
  return {
    kind,
    hosts,
    keyPrefix: option('keyPrefix') ?? '',
    options: {
      ...readPath(path, query, kind),
      username: decode(username) || option('username'),
      password: decode(password.join(':')) || option('password'),
      tls: readTls(query, Boolean(secure)),
      family: Number(choice(query, 'family', ['0', '4', '6']) ?? 0),
      protocol: choice(query, 'protocol', ['2', '3']) === '2' ? 2 : 3,
      connectionName: option('connectionName'),
      path: option('path'),
      sentinelUsername: option('sentinelUsername'),
      sentinelPassword: option('sentinelPassword'),
    },
  };
}
