import { z } from 'zod';
import { messageOf } from '../../../schemas/errors.js';
import type { OutboundClient } from './client.js';
import { OutboundError } from './outbound-error.js';
import { isTransient } from './reply.js';

const maxReplyBytes = 64 * 1024;
const unstatedLifeSeconds = 60;

const grantSchema = z.object({
  access_token: z.string().regex(/^[\x21-\x7e]+$/),
  expires_in: z.coerce.number().positive().catch(unstatedLifeSeconds),
});

/** A request for an access token, as in RFC 6749. */
export interface TokenRequest {
  url: string;
  form: Record<string, string | undefined>;
  headers?: Record<string, string>;
  timeout: number;
  /** Where the user gave the address, for error messages. */
  setting: string;
}

interface Token {
  value: string;
  renewAt: number;
  expiresAt: number;
}

function jsonIn(text: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return {};
  }
}

/** The code in a member of a JSON refusal. Free text is never repeated, since it could hold the secret or the token. */
export function refusalCode(json: string, member: string): string {
  const code = jsonIn(json)[member];
  return typeof code === 'string' && /^[a-z_]{1,40}$/i.test(code) ? ` (${code})` : '';
}

async function requestToken(
  client: OutboundClient,
  { url, form, headers, timeout, setting }: TokenRequest,
): Promise<Token> {
  const endpoint = `the token endpoint${URL.canParse(url) ? ` at ${new URL(url).host}` : ''}`;
  const askedAt = Date.now();
  const unusable = (why: string, isRefused = false): OutboundError =>
    new OutboundError(isRefused ? 'refused' : 'unsent', `${endpoint} gave no usable answer (${why}); check ${setting}`);
  const signal = AbortSignal.timeout(timeout);
  const given = Object.entries(form).filter((entry): entry is [string, string] => Boolean(entry[1]));
  const reply = await client
    .send({
      url,
      method: 'POST',
      headers: { Accept: 'application/json', 'Content-Type': 'application/x-www-form-urlencoded', ...headers },
      body: String(new URLSearchParams(given)),
      maxBytes: maxReplyBytes,
      signal,
    })
    .catch((error: OutboundError) => {
      throw unusable(signal.aborted ? 'not in time' : messageOf(error), error.stage === 'refused');
    });
  if (reply.truncated) throw unusable(`over ${maxReplyBytes} bytes`);
  const text = reply.body.toString();
  if (reply.status !== 200) {
    const said = `${endpoint} answered ${reply.status}${refusalCode(text, 'error')}`;
    const fix = `check it, the client id, secret and ${form.refresh_token ? 'refresh token' : 'scope'}`;
    throw new OutboundError(isTransient(reply) ? 'unsent' : 'refused', `${said}; ${fix}`);
  }
  const grant = grantSchema.safeParse(jsonIn(text)).data;
  if (!grant) throw new OutboundError('refused', `${endpoint} sent no access_token; check ${setting}`);
  const lifeMs = grant.expires_in * 1000;
  return { value: grant.access_token, renewAt: askedAt + lifeMs / 2, expiresAt: askedAt + lifeMs };
}

/** One token for every connection of an account. It is renewed when it is needed in the second half of its life. */
export class AccessTokens {
  private token: Token | undefined;
  private renewal: Promise<Token> | undefined;

  constructor(private readonly request: TokenRequest) {}

  /** Rejects with an `OutboundError`. */
  async current(client: OutboundClient): Promise<string> {
    if (this.token && Date.now() < this.token.renewAt) return this.token.value;
    this.renewal ??= requestToken(client, this.request).finally(() => {
      this.renewal = undefined;
    });
    try {
      this.token = await this.renewal;
    } catch (error) {
      if (!this.token || Date.now() >= this.token.expiresAt) throw error;
    }
    return this.token.value;
  }

  /** For a token that a server has refused. */
  forget(value: string): void {
    if (this.token?.value === value) this.token = undefined;
  }
}
