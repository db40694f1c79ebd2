import type { SendMailOptions } from 'nodemailer';
import { type Channel, channelDefaults } from '../../../../../schemas/channel.js';
import { readMailbox } from '../../../../../schemas/recipients.js';
import { hashOf } from '../../../../base/hash.js';
import type { Dial } from '../../../../platform/outbound/dial.js';
import type { Driver, Outgoing } from '../../sending/driver.js';
import { mailBodyOf } from '../../sending/mail-body.js';
import { SmtpPool, senderDomain } from './smtp-pool.js';
import { faultOfSmtp, type SmtpFailure } from './smtp-replies.js';

function mailOf(outgoing: Outgoing): SendMailOptions {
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

export function mail(dial: Dial): Driver<SendMailOptions, SmtpFailure | undefined> {
  const pools = new Map<string, { revision: string; pool: SmtpPool }>();
  const poolOf = (channel: Channel): SmtpPool => {
    const [known, revision] = [pools.get(channel.name), hashOf(channel)];
    if (known?.revision === revision) return known.pool;
    const pool = new SmtpPool(channel, dial);
    known?.pool.close();
    pools.set(channel.name, { revision, pool });
    return pool;
  };
  return {
    concurrency: ({ connections = channelDefaults.connections }) => connections,
    render: (outgoing) => [mailOf(outgoing)],
    send: (part, { channel }, signal) => poolOf(channel).send(part, signal),
    classify: (failure) => failure && faultOfSmtp(failure),
    close: () => {
      for (const { pool } of pools.values()) pool.close();
    },
  };
}
