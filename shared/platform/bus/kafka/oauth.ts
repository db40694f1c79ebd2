import type { Mechanism } from 'kafkajs';
import type { OutboundClient } from '../../outbound/client.js';
import { AccessTokens, refusalCode } from '../../outbound/oauth.js';
import type { KafkaSettings, OAuthSettings } from '../bus.js';

type Outbound = KafkaSettings['outbound'];

/** Loaded on first use, so that a program with no OAuth does not pay for it. */
async function openClient(outbound: Outbound): Promise<OutboundClient> {
  const { OutboundClient } = await import('../../outbound/client.js');
  const { createDial } = await import('../../outbound/dial.js');
  // The operator chose this address, so the rules for those of jobs do not apply.
  return new OutboundClient(createDial({ ...outbound, allow: ['*'], deny: [] }));
}

/** The client credentials grant of RFC 6749, section 4.4. */
function tokensOf({ tokenUrl, username, password, scope }: OAuthSettings): AccessTokens {
  return new AccessTokens({
    url: tokenUrl,
    form: { grant_type: 'client_credentials', scope },
    headers: { Authorization: `Basic ${btoa([username, password].map(encodeURIComponent).join(':'))}` },
    timeout: 4000,
    setting: 'BELFRY_KAFKA_TOKEN_URL',
  });
}

const tokensByAccount = new WeakMap<OAuthSettings, AccessTokens>();

// kafkajs passes the bytes of SASL with their length in front.
const lengthBytes = 4;

function withLength(text: string): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(lengthBytes), Buffer.from(text)]);
  bytes.writeInt32BE(bytes.length - lengthBytes);
  return bytes;
}

/** RFC 7628. A broker refuses a token with a challenge, not an error code, which kafkajs's own takes for success. */
export function oauthBearer(settings: OAuthSettings, outbound: Outbound): Mechanism {
  const tokens = tokensByAccount.get(settings) ?? tokensOf(settings);
  tokensByAccount.set(settings, tokens);
  return {
    mechanism: 'oauthbearer',
    authenticationProvider: ({ saslAuthenticate }) => ({
      async authenticate(): Promise<void> {
        const token = await tokens.current(await openClient(outbound));
        const challenge = await saslAuthenticate<string>({
          request: { encode: () => withLength(`n,,\x01auth=Bearer ${token}\x01\x01`) },
          response: { decode: (bytes) => bytes.subarray(lengthBytes), parse: String },
        });
        if (!challenge) return;
        tokens.forget(token);
        const why = refusalCode(challenge, 'status');
        throw new Error(`the broker refused the token${why}; check its scope, audience and issuer`);
      },
    }),
  };
}
