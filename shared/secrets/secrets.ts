import { unescape as percentDecode } from 'node:querystring';
import { isRecord, parseJson, stringifyJson } from '../../schemas/json.js';
import { secretReference } from '../../schemas/secret-reference.js';

const mask = '[secret]';
const shortestLineMasked = 8;
// Shorter parts of an address are more likely words, which would be masked all over a run's output.
const shortestTokenMasked = 12;

function mapScalars(value: unknown, change: (scalar: unknown) => unknown, rename: (name: string) => string): unknown {
  if (Array.isArray(value)) return value.map((item) => mapScalars(item, change, rename));
  if (!isRecord(value)) return change(value);
  const members = Object.entries(value).map(([name, member]) => [rename(name), mapScalars(member, change, rename)]);
  return Object.fromEntries(members);
}

/** A service that refuses a webhook's token or an SMTP password may repeat it without the rest of the address. */
function credentialsIn(secret: string): string[] {
  // A mail server's address is read up to its last @, so its password may hold what would end it in a URL.
  const [, smtpPassword] = /^\s*smtps?:\/\/[^:]*:(.*)@/i.exec(secret) ?? [];
  if (smtpPassword) return [smtpPassword, percentDecode(smtpPassword)];
  if (!URL.canParse(secret)) return [];
  const { password, searchParams, pathname } = new URL(secret);
  const tokens = [...searchParams.values(), pathname.slice(pathname.lastIndexOf('/') + 1)];
  return [password, percentDecode(password), ...tokens.filter((token) => token.length >= shortestTokenMasked)];
}

/** The spellings under which a secret comes back in an error, a reply or a line of output. */
function spellingsOf(secret: string): string[] {
  const lines = secret.split(/\r?\n/).filter((line) => line.length >= shortestLineMasked);
  const inQuery = new URLSearchParams({ '': secret }).toString().slice(1);
  const inJson = JSON.stringify(secret).slice(1, -1);
  return [
    secret,
    secret.trim(),
    inJson,
    inQuery,
    encodeURIComponent(secret),
    encodeURI(secret),
    ...lines,
    ...credentialsIn(secret),
  ];
}

/** The secrets of one attempt: it fills them into the job's parameters, and keeps them out of all that is stored. */
export class Secrets {
  private spellings: string[] = [];

  constructor(private readonly values: ReadonlyMap<string, string>) {}

  /** A copy with every reference filled. For a job's `params` only: a reference in a run's input stays text. */
  fill(params: Record<string, unknown>): Record<string, unknown> {
    const fillText = (text: unknown): unknown =>
      typeof text === 'string' ? text.replace(secretReference, (_reference, name: string) => this.use(name)) : text;
    return mapScalars(params, fillText, String) as Record<string, unknown>;
  }

  redact(text: string): string {
    return this.spellings.reduce((redacted, spelling) => redacted.replaceAll(spelling, mask), text);
  }

  redactJson(json: string): string {
    if (this.spellings.length === 0) return json;
    const redactScalar = (scalar: unknown): unknown => {
      const redacted = this.redact(String(scalar));
      return redacted === String(scalar) ? scalar : redacted;
    };
    return stringifyJson(mapScalars(parseJson(json), redactScalar, (name) => this.redact(name)));
  }

  private use(name: string): string {
    const value = this.values.get(name);
    if (value === undefined) throw new Error(`The secret ${name} is not set; give the worker BELFRY_SECRET_${name}`);
    this.mask(value);
    return value;
  }

  mask(value: string): void {
    // Longest first, so that a secret which holds another is masked whole.
    const spellings = [...new Set([...this.spellings, ...spellingsOf(value)])].filter(Boolean);
    this.spellings = spellings.sort((left, right) => right.length - left.length);
  }
}
