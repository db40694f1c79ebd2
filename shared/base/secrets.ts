import { unescape as percentDecode } from 'node:querystring';
import { isRecord, parseJson, stringifyJson } from '../../schemas/json.js';
import { truncate } from '../../schemas/limits.js';
import { secretReference } from '../../schemas/secret-reference.js';

export const mask = '[secret]';
const shortestLineMasked = 8;
// Shorter parts of an address are more likely words, which would be masked all over a run's output.
const shortestTokenMasked = 12;

/** `change` gets each scalar with its path, and `rename` each member's name with the path of its object. */
function mapScalars(
  value: unknown,
  change: (scalar: unknown, path: string) => unknown,
  rename: (name: string, path: string) => string,
  path = '',
): unknown {
  if (Array.isArray(value)) return value.map((item, index) => mapScalars(item, change, rename, `${path}[${index}]`));
  if (!isRecord(value)) return change(value, path);
  const members = Object.entries(value).map(([given, member]) => {
    const name = rename(given, path);
    return [name, mapScalars(member, change, rename, `${path}.${name}`)];
  });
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

/** As in a Basic authorization that is echoed. Base64 works on three bytes at a time, so there are three ways to start. */
function inBase64(secret: string): string[] {
  if (secret.length < shortestLineMasked) return [];
  return [0, 1, 2].flatMap((offset) => {
    const bytes = Buffer.concat([Buffer.alloc(offset), Buffer.from(secret)]);
    // The characters at both ends also depend on what stands beside the secret.
    const [start, end] = [Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3)];
    return (['base64', 'base64url'] as const).map((encoding) => bytes.toString(encoding).slice(start, end));
  });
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
    ...inBase64(secret),
    ...credentialsIn(secret),
  ];
}

/** JSON as it may be stored. With `fault`, which says where and why, it is not what its handler gave. */
export interface Masked {
  json: string;
  fault?: string | undefined;
}

/** The secrets of one attempt: it fills them into the job's parameters, and keeps them out of all that is stored. */
export class Secrets {
  private spellings: { text: string; name: string }[] = [];

  constructor(private readonly values: ReadonlyMap<string, string>) {}

  /** A copy with every reference filled. For a job's `params` only: a reference in a run's input stays text. */
  fill(params: Record<string, unknown>): Record<string, unknown> {
    const fillScalar = (value: unknown): unknown => (typeof value === 'string' ? this.fillText(value) : value);
    return mapScalars(params, fillScalar, String) as Record<string, unknown>;
  }

  /** For text that a job's author wrote, and that holds no value of a run. */
  fillText(text: string): string {
    return text.replace(secretReference, (_reference, name: string) => this.use(name));
  }

  redact(text: string): string {
    return this.spellings.reduce((redacted, spelling) => redacted.replaceAll(spelling.text, mask), text);
  }

  redactJson(json: string): string {
    return this.maskJson(json, '').json;
  }

  /** `root` names the whole value, such as `output`. */
  maskJson(json: string, root: string): Masked {
    if (this.spellings.length === 0) return { json };
    let fault: string | undefined;
    const redactScalar = <Scalar>(scalar: Scalar, path: string): Scalar | string => {
      const secret = this.spellings.find(({ text }) => String(scalar).includes(text));
      if (!secret) return scalar;
      fault ??= `${truncate(path, 200)} held the value of the secret ${secret.name}, which Belfry never stores`;
      return this.redact(String(scalar));
    };
    const masked = mapScalars(parseJson(json), redactScalar, redactScalar, root);
    return fault ? { json: stringifyJson(masked), fault } : { json };
  }

  private use(name: string): string {
    const value = this.values.get(name);
    if (value === undefined) throw new Error(`The secret ${name} is not set; give the worker BELFRY_SECRET_${name}`);
    this.mask(value, name);
    return value;
  }

  mask(value: string, name = 'of a setting'): void {
    const known = new Set(['', ...this.spellings.map(({ text }) => text)]);
    for (const text of new Set(spellingsOf(value))) if (!known.has(text)) this.spellings.push({ text, name });
    // Longest first, so that a secret which holds another is masked whole.
    this.spellings.sort((left, right) => right.text.length - left.text.length);
  }
}
