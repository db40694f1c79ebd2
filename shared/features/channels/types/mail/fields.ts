import { domainToASCII } from 'node:url';
import { z } from 'zod';
import type { Channel } from '../../../../../schemas/channel.js';
import { channelFields, reference } from '../../../../../schemas/channel.js';
import { fields, textOrNumber } from '../../../../../schemas/fields.js';
import { limits } from '../../../../../schemas/limits.js';
import { mailbox, readMailbox } from '../../../../../schemas/recipients.js';
/** The most that Microsoft 365 allows an account. */
export const defaultConnections = 3;

/** Credentials go to it, so plain HTTP is for this machine only. */
function isTokenUrl(url: string): boolean {
  return /^(?:https:\/\/[^/]|http:\/\/(?:localhost|127(?:\.\d+){3}|\[::1\])(?::\d+)?\/|\$\{)/i.test(url);
}

const hostName = z
  .string()
  .trim()
  .max(253)
  .regex(/^[\w-]+(?:\.[\w-]+)*$/, 'must be a name as DNS has it, with letters, digits, hyphens and dots');

const oauth2Schema = fields({
  tokenUrl: z.string().trim().max(2000).refine(isTokenUrl, 'must be an https:// address'),
  clientId: z.string().trim().min(1).max(500),
  clientSecret: reference.optional().describe('A reference to it.'),
  refreshToken: reference.optional().describe('A reference to it. Without it, the client credentials grant is used.'),
  scope: z.string().trim().max(1000).optional(),
}).refine(({ clientSecret, refreshToken }) => clientSecret || refreshToken, 'needs a clientSecret or a refreshToken');

const dkimSchema = fields({
  selector: textOrNumber(hostName),
  privateKey: reference.describe('A reference to an RSA key in PEM.'),
  domain: hostName.optional().describe('Default: the domain of `from`.'),
});

export const mailFields = {
  secret: channelFields.secret,
  from: mailbox.optional().describe('The sender of mail.'),
  to: channelFields.to,
  oauth2: oauth2Schema.optional().describe('For mail, in place of a password.'),
  dkim: dkimSchema.optional().describe('Signs each mail.'),
  ehlo: hostName
    .optional()
    .describe("The name in EHLO. Default: the host's if it has a dot, else the domain of `from`."),
  connections: z.int().min(1).max(limits.mailConnections).optional().meta({
    description: 'The most that each notifier opens to the mail server.',
    default: defaultConnections,
  }),
};

export type MailChannel = Channel & z.infer<z.ZodObject<typeof mailFields>>;

export function senderDomain({ from = '' }: MailChannel): string {
  return domainToASCII(readMailbox(from)?.address.split('@')[1] ?? '') || 'belfry';
}
