import type { SendMailOptions } from 'nodemailer';
import { readMailbox } from '../../../schemas/recipients.js';
import { DeadlineError, withDeadline } from '../../../shared/bus/deadline.js';
import { OutboundError } from '../../../shared/outbound/outbound-error.js';
import { type Driver, type Fault, type Letter, sendDeadline } from './driver.js';
import { mailBodyOf } from './mail-body.js';
import type { SmtpPools } from './smtp-pools.js';

type SmtpError = Error & { code?: string; command?: string; response?: string; responseCode?: number };

function mailOf(letter: Letter): SendMailOptions {
  const { id, channel, message, to, unsubscribeUrl } = letter;
  const from = readMailbox(channel.from ?? '');
  const oneClick = { 'List-Unsubscribe': `<${unsubscribeUrl}>`, 'List-Unsubscribe-Post': 'List-Unsubscribe=One-Click' };
  return {
    from,
    to,
    // A mail program would decode what looks like an encoded word.
    subject: message.title.replace(/=(?=\?[^?\s]+\?[bq]\?)/gi, '= '),
    ...mailBodyOf(letter),
    messageId: `<${id}@${new URL(`http://${from?.address.split('@')[1] ?? 'belfry'}`).hostname}>`,
    headers: { 'Auto-Submitted': 'auto-generated', ...(unsubscribeUrl && oneClick) },
  };
}

function faultOfSilence({ code, message }: SmtpError): Fault {
  const cause = `The mail server gave no answer (${message})`;
  if (/certificate|wrong version number/i.test(message)) {
    const fix = 'use smtps:// on port 465 and smtp:// elsewhere, and name a private authority in NODE_EXTRA_CA_CERTS';
    return { kind: 'channel', cause: `TLS with the mail server failed (${message}); ${fix}` };
  }
  if (code === 'EAUTH') return { kind: 'channel', cause: `${message}; give the channel the password as its secret` };
  // Whatever `command` says, the server may have the message when the connection breaks.
  const mayHaveIt = ['ECONNECTION', 'ETIMEDOUT', 'ESOCKET'].includes(code ?? '') && !/greeting/i.test(message);
  return { kind: mayHaveIt ? 'unknown' : 'transient', cause };
}

function faultOf(error: SmtpError): Fault {
  const { code, command, response, responseCode } = error;
  if (!responseCode) return faultOfSilence(error);
  const said = `The mail server answered "${response}"`;
  const isOfRecipient = command === 'RCPT TO' && responseCode !== 421 && responseCode !== 530;
  if (responseCode < 500) return { kind: isOfRecipient ? 'later' : 'transient', cause: said };
  if (isOfRecipient) return { kind: 'message', cause: `${said}; correct or remove that address` };
  if (command === 'DATA') return { kind: 'message', cause: `${said}, and will not take this message` };
  const fix =
    code === 'ETLS'
      ? 'it offers no TLS; add ?requireTLS=false to the url to do without'
      : "check the channel's user, password and from";
  return { kind: 'channel', cause: `${said}; ${fix}` };
}

export function mail(pools: SmtpPools): Driver<SendMailOptions, SmtpError | undefined> {
  return {
    render: (letter) => [mailOf(letter)],
    send: async (part, { channel }) => {
      try {
        // nodemailer takes no signal, and its own timeouts never end a reply that drips.
        await withDeadline(pools.of(channel).sendMail(part), 3 * sendDeadline, 'no end in time');
        return undefined;
      } catch (error) {
        if (error instanceof OutboundError) throw error;
        if (error instanceof DeadlineError) throw new OutboundError('sent', 'The mail server did not finish in time');
        return error as SmtpError;
      }
    },
    classify: (error) => error && faultOf(error),
    close: () => pools.close(),
  };
}
