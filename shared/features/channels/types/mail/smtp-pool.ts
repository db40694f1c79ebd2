import { createPrivateKey } from 'node:crypto';
import { hostname } from 'node:os';
import type { Readable } from 'node:stream';
import { createTransport, type SendMailOptions, type SMTPPoolOptions, type Transporter } from 'nodemailer';
import DKIM from 'nodemailer/lib/dkim';
import { readMailbox } from '../../../../../schemas/recipients.js';
import { Secrets } from '../../../../base/secrets.js';
import { OutboundClient } from '../../../../platform/outbound/client.js';
import type { Dial } from '../../../../platform/outbound/dial.js';
import { AccessTokens } from '../../../../platform/outbound/oauth.js';
import { OutboundError } from '../../../../platform/outbound/outbound-error.js';
import { abortingAfter, sendDeadline } from '../../sending/driver.js';
import type { MailChannel } from './fields.js';
import { defaultConnections, senderDomain } from './fields.js';
import { readSmtpAddress } from './smtp-address.js';
import type { SmtpFailure } from './smtp-replies.js';

type WatchedMail = SendMailOptions & { onStream(stream: Readable): void };

/** nodemailer sends a mail unsigned, and says nothing, when it cannot use the key. */
function checkedKey(given: string): string {
  // An environment variable often has \n for each line break.
  const pem = given.replaceAll('\\n', '\n');
  try {
    if (createPrivateKey(pem).asymmetricKeyType === 'rsa') return pem;
  } catch {
    // Refused below, in words that cannot hold a part of the key.
  }
  throw new OutboundError('refused', "The channel's dkim.privateKey must be an RSA key in PEM, with no passphrase");
}

function signerOf(channel: MailChannel): DKIM | undefined {
  if (!channel.dkim) return undefined;
  const { domain = senderDomain(channel), selector, privateKey } = channel.dkim;
  return new DKIM({ domainName: domain, keySelector: selector, privateKey: checkedKey(privateKey) });
}

function tokensOf({
  tokenUrl,
  clientId,
  clientSecret,
  refreshToken,
  scope,
}: NonNullable<MailChannel['oauth2']>): AccessTokens {
  const grant = refreshToken ? 'refresh_token' : 'client_credentials';
  return new AccessTokens({
    url: tokenUrl,
    form: { grant_type: grant, client_id: clientId, client_secret: clientSecret, refresh_token: refreshToken, scope },
    timeout: sendDeadline,
    setting: 'oauth2.tokenUrl',
  });
}

/** The connections of one mail channel. */
export class SmtpPool {
  private readonly transport: Transporter;
  /** Knows the latest access token, which a server may repeat in a refusal. */
  private secrets = new Secrets(new Map());
  private forgetToken = (): void => undefined;

  /** Throws an `OutboundError` if the channel's settings cannot be used. */
  constructor(
    channel: MailChannel,
    private readonly dial: Dial,
  ) {
    const signer = signerOf(channel);
    this.transport = createTransport(this.optionsOf(channel));
    this.transport.use('stream', ({ data, message }, done) => {
      message.processFunc((unsigned) => {
        const stream = signer ? signer.sign(unsigned) : unsigned;
        (data as WatchedMail).onStream(stream);
        return stream;
      });
      done();
    });
  }

  /** Returns nothing if the server took the mail. */
  async send(mail: SendMailOptions, signal: AbortSignal): Promise<SmtpFailure | undefined> {
    let body: Readable | undefined;
    const watched: WatchedMail = {
      ...mail,
      // nodemailer's own timeouts never end a reply that drips.
      signal: abortingAfter(3 * sendDeadline, signal),
      onStream: (stream) => {
        body = stream;
      },
    };
    try {
      await this.transport.sendMail(watched);
      return undefined;
    } catch (error) {
      if (error instanceof OutboundError) throw error;
      const { message, code, command, response, responseCode } = error as SmtpFailure;
      if (command === 'AUTH XOAUTH2') this.forgetToken();
      const said = { message: this.secrets.redact(message), response: response && this.secrets.redact(response) };
      return { ...said, code, command, responseCode, hasLeft: body?.readableDidRead === true };
    }
  }

  close(): void {
    this.transport.close();
  }

  private optionsOf(channel: MailChannel): SMTPPoolOptions & { pool: true } {
    const { url = '', secret, oauth2, ehlo, from = '' } = channel;
    const { server, user, password } = readSmtpAddress(url, { signsIn: oauth2 !== undefined });
    const login = user ? { user, pass: secret ?? password } : undefined;
    return {
      ...server,
      // For a host name with no dot, as a container has, nodemailer would say [127.0.0.1], which relays refuse.
      name: ehlo ?? (hostname().includes('.') ? hostname() : senderDomain(channel)),
      auth: oauth2 ? this.oauthLogin(user || (readMailbox(from)?.address ?? ''), tokensOf(oauth2)) : login,
      pool: true,
      maxConnections: channel.connections ?? defaultConnections,
      // Every second try is Belfry's, and on record.
      maxRequeues: 0,
      greetingTimeout: sendDeadline,
      connectionTimeout: sendDeadline,
      socketTimeout: 2 * sendDeadline,
      disableFileAccess: true,
      disableUrlAccess: true,
      getSocket: (_options, done) =>
        void this.dial(server.host, server.port).then((connection) => done(null, { connection }), done),
    };
  }

  /** nodemailer would fetch tokens itself, past the outbound rules and the proxy. */
  private oauthLogin(user: string, tokens: AccessTokens): SMTPPoolOptions['auth'] {
    const client = new OutboundClient(this.dial);
    const tokenFor = async (wasRefused: boolean): Promise<string> => {
      if (wasRefused) this.forgetToken();
      const token = await tokens.current(client).catch(({ stage, message }: OutboundError) => {
        throw new OutboundError(stage, `Could not sign in to the mail server: ${message}`);
      });
      this.secrets = new Secrets(new Map());
      this.secrets.mask(token);
      this.forgetToken = () => tokens.forget(token);
      return token;
    };
    // Told that a token has expired, nodemailer asks again for each connection. Otherwise it keeps the first for ever.
    const expired = 1;
    return {
      type: 'OAuth2',
      user,
      provisionCallback: (_user, wasRefused, done) =>
        void tokenFor(wasRefused).then((token) => done(null, token, expired), done),
    };
  }
}
