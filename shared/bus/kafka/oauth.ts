import type { Mechanism } from 'kafkajs';
import { z } from 'zod';
import { messageOf } from '../../../schemas/errors.js';
import type { OutboundClient } from '../../outbound/client.js';
import type { KafkaSettings, OAuthSettings } from '../bus.js';

type Outbound = KafkaSettings['outbound'];

const requestTimeoutMs = 4000;
const maxReplyBytes = 64 * 1024;
const unstatedLifeSeconds = 60;

const grantSchema = z.object({
  access_token: z.string().regex(/^[\x21-\x7e]+$/),
  expires_in: z.coerce.number().positive().catch(unstatedLifeSeconds),
});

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

/** Only a plain code is repeated: free text from a server could hold the secret or the token. */
function remark(code: unknown): string {
  return typeof code === 'string' && /^[a-z_]{1,40}$/i.test(code) ? ` (${code})` : '';
}

/** Loaded on first use, so that a program with no OAuth does not pay for it. */
async function openClient(outbound: Outbound): Promise<OutboundClient> {
  const { OutboundClient } = await import('../../outbound/client.js');
  const { createDial } = await import('../../outbound/dial.js');
  // The operator chose this address, so the rules for those of jobs do not apply.
  return new OutboundClient(createDial({ ...outbound, allow: ['*'], deny: [] }));
}

/** The client credentials grant of RFC 6749, section 4.4. */
async function requestToken(
  { tokenUrl, username, password, scope }: OAuthSettings,
  outbound: Outbound,
): Promise<Token> {
  const endpoint = `the token endpoint at ${new URL(tokenUrl).host}`;
  const client = await openClient(outbound);
  const askedAt = Date.now();
  const unusable = (why: string): Error =>
    new Error(`${endpoint} gave no usable answer (${why}); check BELFRY_KAFKA_TOKEN_URL`);
  const signal = AbortSignal.timeout(requestTimeoutMs);
  const { status, body, truncated } = await client
    .send({
      url: tokenUrl,
      method: 'POST',
      headers: {
        Accept: 'application/json',
        Authorization: `Basic ${btoa([username, password].map(encodeURIComponent).join(':'))}`,
        'Content-Type': 'application/x-www-form-urlencoded',
      },
      body: String(new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) })),
      maxBytes: maxReplyBytes,
      signal,
    })
    .catch((error: unknown) => {
      throw unusable(signal.aborted ? 'not in time' : messageOf(error));
    });
  if (truncated) throw unusable(`over ${maxReplyBytes} bytes`);
  const reply = jsonIn(body.toString());
  if (status !== 200) {
    throw new Error(`${endpoint} answered ${status}${remark(reply.error)}; check it, the client id, secret and scope`);
  }
  const grant = grantSchema.safeParse(reply).data;
  if (!grant) throw new Error(`${endpoint} sent no access_token; check BELFRY_KAFKA_TOKEN_URL`);
  const lifeMs = grant.expires_in * 1000;
  return { value: grant.access_token, renewAt: askedAt + lifeMs / 2, expiresAt: askedAt + lifeMs };
}

/** One token for every connection of an account. It is renewed when it is needed in the second half of its life. */
class Tokens {
  private token: Token | undefined;
  private renewal: Promise<Token> | undefined;

  constructor(
    private readonly settings: OAuthSettings,
    private readonly outbound: Outbound,
  ) {}

  async current(): Promise<string> {
    if (this.token && Date.now() < this.token.renewAt) return this.token.value;
    this.renewal ??= requestToken(this.settings, this.outbound).finally(() => {
      this.renewal = undefined;
    });
    try {
      this.token = await this.renewal;
    } catch (error) {
      if (!this.token || Date.now() >= this.token.expiresAt) throw error;
    }
    return this.token.value;
  }

  forget(value: string): void {
    if (this.token?.value === value) this.token = undefined;
  }
}

const tokensByAccount = new WeakMap<OAuthSettings, Tokens>();

// kafkajs passes the bytes of SASL with their length in front.
const lengthBytes = 4;

function withLength(text: string): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(lengthBytes), Buffer.from(text)]);
  bytes.writeInt32BE(bytes.length - lengthBytes);
  return bytes;
}

/** RFC 7628. A broker refuses a token with a challenge, not an error code, which kafkajs's own takes for success. */
export function oauthBearer(settings: OAuthSettings, outbound: Outbound): Mechanism {
  const tokens = tokensByAccount.get(settings) ?? new Tokens(settings, outbound);
  tokensByAccount.set(settings, tokens);
  return {
    mechanism: 'oauthbearer',
    authenticationProvider: ({ saslAuthenticate }) => ({
      async authenticate(): Promise<void> {
        const token = await tokens.current();
        const challenge = await saslAuthenticate<string>({
          request: { encode: () => withLength(`n,,\x01auth=Bearer ${token}\x01\x01`) },
          response: { decode: (bytes) => bytes.subarray(lengthBytes), parse: String },
        });
        if (!challenge) return;
        tokens.forget(token);
        const why = remark(jsonIn(challenge).status);
        throw new Error(`the broker refused the token${why}; check its scope, audience and issuer`);
      },
    }),
  };
}
