import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { type ParsedMail, simpleParser } from 'mailparser';
import { SMTPServer, type SMTPServerOptions } from 'smtp-server';
import { onTestFinished } from 'vitest';

export const mailPassword = 'p@ss/w0rd#hush';

function reply(responseCode: number, text: string): Error {
  return Object.assign(new Error(text), { responseCode });
}

/** A real SMTP server on loopback. It refuses addresses that start with `bad`, and puts off those with `full`. */
export async function startMailServer(options: SMTPServerOptions = {}) {
  const inbox = {
    mails: [] as (ParsedMail & { recipients: string[] })[],
    connections: 0,
    /** How many of the next mails it keeps, and then hangs up on without an answer. */
    hangUps: 0,
  };
  const server = new SMTPServer({
    disabledCommands: ['STARTTLS'],
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 1,
    onConnect: (_session, done) => done(void inbox.connections++),
    onAuth: ({ username, password }, _session, done) =>
      password === mailPassword ? done(null, { user: username }) : done(reply(535, `${password} is not the password`)),
    onRcptTo: ({ address }, _session, done) =>
      done(
        /^bad/.test(address) ? reply(550, 'No such user') : /^full/.test(address) ? reply(452, 'Mailbox full') : null,
      ),
    onData: async (stream, { envelope }, done) => {
      const mail = await simpleParser(stream);
      inbox.mails.push({ ...mail, recipients: envelope.rcptTo.map(({ address }) => address) });
      if (inbox.hangUps-- <= 0) return done();
      for (const connection of server.connections) connection.close();
    },
    ...options,
  });
  server.on('error', () => {});
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => new Promise<void>((resolve) => server.close(resolve)));
  const { port } = server.server.address() as AddressInfo;
  return Object.assign(inbox, { url: `${options.secure ? 'smtps' : 'smtp'}://belfry@127.0.0.1:${port}` });
}
