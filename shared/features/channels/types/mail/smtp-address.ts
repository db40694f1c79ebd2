import { unescape as percentDecode } from 'node:querystring';
import { isLoopback, withoutBrackets } from '../../../../platform/outbound/address-ranges.js';
import { OutboundError } from '../../../../platform/outbound/outbound-error.js';

// Splits at the last @, since a password that a secret filled in is not percent-encoded.
const urlShape = /^(smtps?):\/\/(?:([^:]*)(?::(.*))?@)?([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?\/?(?:\?(.*))?$/i;
// nodemailer's own reading of an address takes any option, even a program to run.
const switches = ['requireTLS', 'ignoreTLS', 'tls.rejectUnauthorized'];

export interface SmtpAddress {
  /** As nodemailer takes them. */
  server: {
    host: string;
    port: number;
    secure: boolean;
    ignoreTLS: boolean;
    requireTLS: boolean;
    tls: { rejectUnauthorized: boolean };
  };
  user: string;
  password: string;
}

export function isLocalServer(url: string): boolean {
  return isLoopback(urlShape.exec(url.trim())?.[4] ?? '');
}

/** `signsIn` says that a credential is sent even if the address names no user. */
export function readSmtpAddress(url: string, { signsIn = false } = {}): SmtpAddress {
  const [, scheme, user = '', password = '', written, port, query] = urlShape.exec(url.trim()) ?? [];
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
  const server = {
    host,
    port: Number(port ?? (secure ? 465 : 587)),
    secure,
    ignoreTLS,
    // A credential crosses no network in the clear, unless the channel says that it may.
    requireTLS: isOn('requireTLS', (signsIn || user !== '') && !isLoopback(host) && !ignoreTLS),
    tls: { rejectUnauthorized: isOn('tls.rejectUnauthorized', true) },
  };
  return { server, user: percentDecode(user), password: percentDecode(password) };
}
