import type { SendMailOptions } from 'nodemailer';
import { readMailbox } from '../../../../../schemas/recipients.js';
import { hashOf } from '../../../../base/hash.js';
import type { ChannelType, DriverContext } from '../../sending/channel-type.js';
import { urlFault } from '../../sending/channel-type.js';
import type { Driver, Outgoing } from '../../sending/driver.js';
import { mailBodyOf } from '../../sending/mail-body.js';
import type { MailChannel } from './fields.js';
import { defaultConnections, mailFields, senderDomain } from './fields.js';
import type { SmtpPool } from './smtp-pool.js';
import { faultOfSmtp, type SmtpFailure } from './smtp-replies.js';

function mailOf(outgoing: Outgoing<MailChannel>): SendMailOptions {
  const { id, channel, message, to, unsubscribeUrl, attachments } = outgoing;
  const oneClick = { 'List-Unsubscribe': `<${unsubscribeUrl}>`, 'List-Unsubscribe-Post': 'List-Unsubscribe=One-Click' };
  return {
    from: readMailbox(channel.from ?? ''),
    to,
    // A mail program would decode what looks like an encoded word.
    subject: message.title.replace(/=(?=\?[^?\s]+\?[bq]\?)/gi, '= '),
    ...mailBodyOf(outgoing),
    attachments,
    messageId: `<${id}@${senderDomain(channel)}>`,
    headers: { 'Auto-Submitted': 'auto-generated', ...(unsubscribeUrl && oneClick) },
  };
}

function createDriver({ dial }: DriverContext): Driver<SendMailOptions, SmtpFailure | undefined, MailChannel> {
  const pools = new Map<string, { revision: string; pool: SmtpPool }>();
  const poolOf = async (channel: MailChannel): Promise<SmtpPool> => {
    // Only a notifier that sends mail needs nodemailer.
    const { SmtpPool: Pool } = await import('./smtp-pool.js');
    const [known, revision] = [pools.get(channel.name), hashOf(channel)];
    if (known?.revision === revision) return known.pool;
    const pool = new Pool(channel, dial);
    known?.pool.close();
    pools.set(channel.name, { revision, pool });
    return pool;
  };
  return {
    render: (outgoing) => [mailOf(outgoing)],
    send: async (part, { channel }, signal) => (await poolOf(channel)).send(part, signal),
    classify: (failure) => failure && faultOfSmtp(failure),
    close: () => {
      for (const { pool } of pools.values()) pool.close();
    },
  };
}

export const mail: ChannelType = {
  name: 'mail',
  fields: mailFields,
  check: ({ url, secret, oauth2, from }: MailChannel) => ({
    url: urlFault(url, { scheme: 'smtp' }),
    secret: secret && oauth2 && 'is the password, which oauth2 replaces; remove one of them',
    from: !from && 'is required for mail, as in "Belfry <belfry@example.com>"',
  }),
  // Mailboxes merge mails with the same Message-ID.
  onUnknown: 'retry',
  concurrency: ({ connections = defaultConnections }: MailChannel) => connections,
  createDriver,
};
