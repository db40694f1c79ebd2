import { unescape as percentDecode } from 'node:querystring';
import { createTransport, type SMTPPoolOptions, type Transporter } from 'nodemailer';
import type { Channel } from '../../../schemas/channel.js';
import { withoutBrackets } from '../../../shared/outbound/address-ranges.js';
import type { Dial } from '../../../shared/outbound/dial.js';
import { OutboundError } from '../../../shared/outbound/outbound-error.js';
import { digestOf } from '../../../shared/store/digest.js';
import { sendDeadline, sendsPerChannel } from './driver.js';

// Splits at the last @, since a password that a secret filled in is not percent-encoded.
const urlShape = /^(smtps?):\/\/(?:([^:]*)(?::(.*))?@)?([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?\/?(?:\?(.*))?$/i;
// nodemailer's own reading of an address takes any option, even a program to run.
const switches = ['requireTLS', 'ignoreTLS', 'tls.rejectUnauthorized'];

function openPool({ url = '', secret }: Channel, dial: Dial): Transporter {
  const [, scheme, user, password, written, port, query] = urlShape.exec(url.trim()) ?? [];
  const given = new URLSearchParams(query);
  const isKnown = ([name, value]: [string, string]): boolean => switches.includes(name) && /^(true|false)$/.test(value);
  if (!scheme || !written || ![...given].every(isKnown)) {
    const shape = `smtp://user@host:587 or smtps://user@host:465, with true or false for any of ${switches.join(', ')}`;
    throw new OutboundError('refused', `The channel's url must be like ${shape}`);
  }
  const isOn = (name: string, usually: boolean): boolean => (given.has(name) ? given.get(name) === 'true' : usually);
  const host = withoutBrackets(written);
  const secure = scheme.toLowerCase() === 'smtps';
  const ignoreTLS = isOn('ignoreTLS', false);
  const isLocal = /^(?:localhost|127(?:\.\d+){3}|::1)$/i.test(host);
  const usedPort = Number(port ?? (secure ? 465 : 587));
  const options: SMTPPoolOptions & { pool: true } = {
    host,
    port: usedPort,
    secure,
    ignoreTLS,
    // A password crosses no network in the clear, unless the channel says that it may.
    requireTLS: isOn('requireTLS', Boolean(user) && !isLocal && !ignoreTLS),
    tls: { rejectUnauthorized: isOn('tls.rejectUnauthorized', true) },
    ...(user && { auth: { user: percentDecode(user), pass: secret ?? percentDecode(password ?? '') } }),
    pool: true,
    maxConnections: sendsPerChannel,
    // Every second try is Belfry's, and on record.
    maxRequeues: 0,
    greetingTimeout: sendDeadline,
    connectionTimeout: sendDeadline,
    socketTimeout: 2 * sendDeadline,
    disableFileAccess: true,
    disableUrlAccess: true,
    getSocket: (_options, done) => void dial(host, usedPort).then((connection) => done(null, { connection }), done),
  };
  return createTransport(options);
}

/** One pool of connections for each mail channel, replaced when the channel changes. */
export class SmtpPools {
  private readonly pools = new Map<string, { revision: string; pool: Transporter }>();

  constructor(private readonly dial: Dial) {}

  of(channel: Channel): Transporter {
    const revision = digestOf(channel.url, channel.secret);
    const known = this.pools.get(channel.name);
    if (known?.revision === revision) return known.pool;
    const pool = openPool(channel, this.dial);
    known?.pool.close();
    this.pools.set(channel.name, { revision, pool });
    return pool;
  }

  close(): void {
    for (const { pool } of this.pools.values()) pool.close();
  }
}
