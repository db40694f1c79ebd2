import { createHash, generateKeyPairSync, verify } from 'node:crypto';
import { once } from 'node:events';
import { syncBuiltinESMExports } from 'node:module';
import { createServer } from 'node:net';
import os from 'node:os';
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { parse } from '../../../../schemas/fields.js';
import { channelSchema } from '../../../../shared/features/channels/schema.js';
import { secret } from '../../../support/notifying.js';
import { mailPassword, reply, startMailServer } from '../../../support/smtp.js';
import { startTarget } from '../../../support/target.js';
import { sender } from './outgoing.js';

// As in a container.
beforeEach(() => {
  const hostname = vi.spyOn(os, 'hostname').mockReturnValue('a1b2c3');
  syncBuiltinESMExports();
  return () => {
    hostname.mockRestore();
    syncBuiltinESMExports();
  };
});

const channel = { type: 'mail', from: '通知 <belfry@example.com>', secret: mailPassword };
const to = { name: 'Ana "A" <x@evil.example>, Bo', address: 'ana@example.com' };

it('shares a connection, has one recipient, and offers one click to leave', async () => {
  const inbox = await startMailServer();
  const send = sender();
  const unsubscribeUrl = `https://belfry.example.com/unsubscribe/1-${'f'.repeat(32)}`;
  for (const title of ['标题\r\nBcc: x@evil.example', '=?utf-8?B?eA==?='])
    await send({ ...channel, url: inbox.url }, { to, unsubscribeUrl }, title);
  expect(inbox.mails.map(({ subject }) => subject)).toEqual(['标题 Bcc: x@evil.example', '= ?utf-8?B?eA==?=']);
  const [mail] = inbox.mails;
  expect([inbox.connections, mail.recipients, mail.to.value, mail.messageId]).toEqual([
    1,
    [to.address],
    [to],
    '<abc123@example.com>',
  ]);
  expect(mail.headers.get('list')).toMatchObject({
    unsubscribe: { url: unsubscribeUrl },
    'unsubscribe-post': { name: 'List-Unsubscribe=One-Click' },
  });
  expect([mail.html, mail.text]).toEqual([
    expect.stringContaining(unsubscribeUrl),
    expect.stringContaining(unsubscribeUrl),
  ]);
});

it.each([mailPassword, encodeURIComponent(mailPassword)])(
  'takes the password %s from the address',
  async (password) => {
    const { url } = await startMailServer();
    expect(
      await sender()({ ...channel, secret: undefined, url: url.replace('@', `:${password}@`) }, { to }),
    ).toBeUndefined();
  },
);

it.each([{ secure: true }, { disabledCommands: [] }])(
  'checks the certificate under %o, unless told not to',
  async (options) => {
    const { url } = await startMailServer(options);
    expect(await sender()({ ...channel, url }, { to })).toMatchObject({
      kind: 'channel',
      cause: expect.stringContaining('certificate'),
    });
    expect(await sender()({ ...channel, url: `${url}?tls.rejectUnauthorized=false` }, { to })).toBeUndefined();
  },
);

it.each([
  ['?requireTLS=true', /offers no TLS/],
  ['?sendmail=true', /must be like smtp:/],
])('is not sent under %s', async (query, cause) => {
  const { url } = await startMailServer();
  expect(await sender()({ ...channel, url: url + query }, { to })).toEqual({
    kind: 'channel',
    cause: expect.stringMatching(cause),
  });
});

it.each([
  ['rcpt', 550, '5.4.5 Daily user sending limit exceeded.', 'quota'],
  ['data', 550, '5.4.5 Daily SMTP relay limit exceeded for user.', 'quota'],
  ['mail', 550, 'Sender frequency limited', 'quota'],
  ['data', 550, 'Ip frequency limited. http://help.example/no=1', 'quota'],
  ['rcpt', 550, 'Connection frequency limited', 'quota'],
  ['data', 554, '5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException', 'quota'],
  ['data', 554, '5.2.2 mailbox full; STOREDRV.Submission.Exception:QuotaExceededException', 'quota'],
  ['rcpt', 550, 'Domain example.com has exceeded the max emails per hour (200/200)', 'quota'],
  ['data', 454, 'Throttling failure: Maximum sending rate exceeded.', 'quota'],
  ['rcpt', 550, 'RP:TRC 163 smtp1', 'quota'],
  ['rcpt', 550, '今日发信数量已达上限', 'quota'],
  ['data', 554, '5.2.0 STOREDRV.Submission.Exception:SendAsDeniedException', 'channel'],
  ['data', 554, '5.2.252 SendAsDenied; a@example.com not allowed to send as b@example.com', 'channel'],
  ['rcpt', 554, '5.7.1 <ana@example.com>: Relay access denied', 'channel'],
  ['rcpt', 550, '5.7.54 SMTP; Unable to relay recipient in non-accepted domain', 'channel'],
  ['rcpt', 550, 'relay not permitted', 'channel'],
  ['rcpt', 553, '5.7.1 <belfry@example.com>: Sender address rejected: not owned by user', 'channel'],
  ['rcpt', 554, '5.7.1 <unknown[10.0.0.1]>: Client host rejected: Access denied', 'channel'],
  ['rcpt', 504, '5.5.2 <a1b2c3>: Helo command rejected: need fully-qualified hostname', 'channel'],
  ['rcpt', 454, '4.7.1 <ana@example.com>: Relay access denied', 'transient'],
  ['data', 432, '4.3.2 Concurrent connections limit exceeded', 'transient'],
  [
    'rcpt',
    550,
    '5.1.1 <daily-quota@relay-denied.example>: Recipient address rejected: User unknown in relay recipient table',
    'message',
  ],
  ['rcpt', 550, '5.4.1 Recipient address rejected: Access denied', 'message'],
  ['rcpt', 552, '5.2.2 The email account that you tried to reach is over quota', 'message'],
  ['rcpt', 550, 'Quota exceeded', 'message'],
  ['rcpt', 450, '4.2.1 The user you are trying to contact is receiving mail too quickly', 'later'],
  ['rcpt', 450, '4.7.1 Greylisted, you are retrying too fast', 'later'],
  ['rcpt', 450, '4.1.2 Domain not found', 'later'],
  ['rcpt', 450, 'Mailbox busy', 'later'],
  ['rcpt', 550, 'The recipient has exceeded message rate limit', 'message'],
  ['rcpt', 451, '4.3.0 Temporary lookup failure', 'transient'],
  ['rcpt', 452, '4.3.1 Insufficient system storage', 'transient'],
  ['rcpt', 454, '4.7.0 Try again later', 'transient'],
  ['rcpt', 553, "sorry, that domain isn't in my list of allowed rcpthosts", 'channel'],
  ['rcpt', 503, 'This mail server requires authentication', 'channel'],
  ['data', 550, 'Maximum credits exceeded', 'quota'],
  ['data', 554, 'Sending paused for this account', 'quota'],
  ['data', 552, '5.3.4 Your message exceeded the sending size limit', 'message'],
  ['data', 554, '5.7.1 Message rejected as spam', 'message'],
])('reads a refusal at %s with %i %s as %s', async (step, code, text, kind) => {
  const refuse = (given, _session, done) =>
    step === 'data' ? given.resume().on('end', () => done(reply(code, text))) : done(reply(code, text));
  const { url } = await startMailServer({ [{ mail: 'onMailFrom', rcpt: 'onRcptTo', data: 'onData' }[step]]: refuse });
  expect(await sender()({ ...channel, url }, { to })).toEqual({ kind, cause: expect.stringContaining(text) });
});

it('knows that a server which hangs up before the mail has not got it', async () => {
  for (const greeting of ['', '220 ready\r\n']) {
    const server = createServer((socket) =>
      socket
        .on('error', () => {})
        .resume()
        .end(greeting),
    );
    onTestFinished(() => void server.close());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const url = `smtp://127.0.0.1:${server.address().port}`;
    expect(await sender()({ ...channel, url }, { to })).toMatchObject({ kind: 'transient' });
  }
});

it.each([
  [{}, 'example.com', 3],
  [{ ehlo: 'out.example.org', connections: 1 }, 'out.example.org', 1],
])('under %o greets as %s, over %i connections', async (settings, ehlo, connections) => {
  const inbox = await startMailServer();
  const send = sender();
  await Promise.all(Array.from({ length: 8 }, () => send({ ...channel, url: inbox.url, ...settings }, { to })));
  expect([inbox.mails.length, inbox.mails[0].ehlo, inbox.connections]).toEqual([8, ehlo, connections]);
});

describe('DKIM', () => {
  const keys = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const pem = keys.privateKey.export({ type: 'pkcs8', format: 'pem' });

  /** Verifies by the relaxed forms of RFC 6376, and answers the signature's tags. */
  function verified(raw: string) {
    const squeeze = (text: string) => text.replace(/[ \t]+/g, ' ').replace(/ (?=\r\n|$)/g, '');
    const end = raw.indexOf('\r\n\r\n');
    const lines = squeeze(raw.slice(0, end).replace(/\r\n(?=[ \t])/g, '')).split('\r\n');
    const headers = new Map(
      lines.map((line) => line.split(/: ?(.*)/)).map(([name, value]) => [name.toLowerCase(), value]),
    );
    const signature = headers.get('dkim-signature');
    const tags = Object.fromEntries(
      signature
        .replaceAll(' ', '')
        .split(';')
        .map((tag) => tag.split(/=(.*)/)),
    );
    const signed = tags.h
      .split(':')
      .map((name) => `${name}:${headers.get(name)}\r\n`)
      .join('');
    const body = squeeze(raw.slice(end + 4)).replace(/(\r\n)*$/, '\r\n');
    const data = `${signed}dkim-signature:${signature.replace(/\bb=.*/, 'b=')}`;
    expect(tags.bh).toBe(createHash('sha256').update(body).digest('base64'));
    expect(verify('sha256', Buffer.from(data), keys.publicKey, Buffer.from(tags.b, 'base64'))).toBe(true);
    return tags;
  }

  it.each([
    ['PEM', pem],
    ['one line', pem.replaceAll('\n', '\\n')],
  ])('covers both unsubscribe headers, with a key in %s', async (_form, privateKey) => {
    const inbox = await startMailServer();
    const dkim = { selector: 'belfry', privateKey };
    await sender()(
      { ...channel, url: inbox.url, dkim },
      { to, unsubscribeUrl: 'https://belfry.example.com/u' },
      '早报',
    );
    expect(verified(inbox.mails[0].raw)).toMatchObject({
      d: 'example.com',
      s: 'belfry',
      h: expect.stringContaining('list-unsubscribe:list-unsubscribe-post'),
    });
  });

  it.each([
    ['no key', 'hush'],
    ['not RSA', generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' })],
  ])('sends nothing unsigned when the key is %s', async (_what, privateKey) => {
    const inbox = await startMailServer();
    const fault = await sender()({ ...channel, url: inbox.url, dkim: { selector: 's', privateKey } }, { to });
    expect([fault, inbox.connections]).toEqual([{ kind: 'channel', cause: expect.stringContaining('RSA key') }, 0]);
  });
});

describe('OAuth 2', () => {
  async function signingIn(takes: (token: string) => boolean, status = 200) {
    const logins: string[] = [];
    const issuer = await startTarget((_call, response) =>
      response
        .writeHead(status)
        .end(
          JSON.stringify({ access_token: `token-${issuer.calls.length}`, expires_in: 3600, error: 'invalid_client' }),
        ),
    );
    const inbox = await startMailServer({
      authMethods: ['XOAUTH2'],
      onAuth: ({ username, accessToken }, _session, done) => {
        logins.push(`${username} ${accessToken}`);
        done(takes(accessToken) ? null : reply(535, `${accessToken} is not valid`), { user: username });
      },
    });
    const send = sender();
    const oauth2 = { tokenUrl: issuer.url, clientId: 'app', clientSecret: 'a&b' };
    return {
      logins,
      forms: () => issuer.calls.map(({ text }) => Object.fromEntries(new URLSearchParams(text))),
      send: (more = {}) =>
        send(
          { ...channel, secret: undefined, url: inbox.url.replace('belfry@', ''), oauth2: { ...oauth2, ...more } },
          { to },
        ),
    };
  }

  it.each([
    [{ scope: 'mail' }, { grant_type: 'client_credentials', scope: 'mail' }],
    [{ refreshToken: 'r' }, { grant_type: 'refresh_token', refresh_token: 'r' }],
  ])('with %o fetches one token for all connections, and signs in as the sender', async (given, form) => {
    const { send, logins, forms } = await signingIn(() => true);
    expect(await Promise.all([send(given), send(given)])).toEqual([undefined, undefined]);
    expect(forms()).toEqual([{ client_id: 'app', client_secret: 'a&b', ...form }]);
    expect(logins).toEqual(['belfry@example.com token-1', 'belfry@example.com token-1']);
  });

  it('fetches another token after one is refused', async () => {
    const { send } = await signingIn((token) => token === 'token-2');
    expect(await send()).toMatchObject({ kind: 'channel' });
    expect(await send()).toBeUndefined();
  });

  it('shows no token that the server repeats', async () => {
    const { send } = await signingIn(() => false);
    expect(await send()).toEqual({ kind: 'channel', cause: expect.stringMatching(/535 \[secret\] is not.*oauth2/) });
  });

  it.each([
    [401, 'channel'],
    [503, 'transient'],
  ])('reads %i from the token endpoint as %s', async (status, kind) => {
    const { send } = await signingIn(() => true, status);
    expect(await send()).toEqual({ kind, cause: expect.stringContaining(`answered ${status} (invalid_client)`) });
  });
});

const oauth2 = { tokenUrl: 'https://login.example.com/token', clientId: 'app', clientSecret: secret('APP') };

it.each([
  [{ oauth2: { ...oauth2, clientSecret: 'hush' } }, 'oauth2.clientSecret: would be stored'],
  [{ oauth2: { ...oauth2, refreshToken: 'hush' } }, 'oauth2.refreshToken: would be stored'],
  [{ oauth2: { ...oauth2, tokenUrl: 'http://login.example.com/' } }, 'oauth2.tokenUrl: must be an https://'],
  [{ oauth2, secret: secret('SMTP') }, 'secret: is the password'],
  [{ dkim: { selector: 's', privateKey: 'k'.repeat(1700) } }, 'dkim.privateKey: would be stored'],
  [{ ehlo: 'a\r\nQUIT' }, 'ehlo: must be a name'],
  [{ type: 'file', url: undefined, from: undefined, connections: 2 }, 'connections: is only for mail'],
])('refuses a channel with %j', (given, message) => {
  const usual = { name: 'm', type: 'mail', url: 'smtp://mail.example.com', from: 'a@example.com' };
  expect(() => parse(channelSchema, { ...usual, ...given })).toThrow(message);
});
