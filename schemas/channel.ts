import { z } from 'zod';
import { choice, fields, identifier, textOrNumber } from './fields.js';
import { limits } from './limits.js';
import { mailAddress, mailbox, mentions, oneOrMany } from './recipients.js';
import { retrySchema } from './retry.js';
import { secretReference } from './secret-reference.js';
import { duration, time, toMillis } from './time.js';

export const channelName = identifier(64);

const channelTypes = ['dingtalk', 'mail', 'feishu', 'wecom', 'slack', 'webhook', 'file'] as const;
export type ChannelType = (typeof channelTypes)[number];

/** At most `limit` messages in any stretch of `length` milliseconds. */
export interface RateWindow {
  limit: number;
  length: number;
}

const rateUnits: [RegExp, string][] = [
  [/^s(ec(ond)?s?)?$/, 's'],
  [/^m(in(ute)?s?)?$/, 'm'],
  [/^h(r|ours?)?$/, 'h'],
  [/^d(ays?)?$/, 'd'],
];

/** The windows of a rate such as `5/s, 100/m`. Where the text is no rate, a limit or length is not a number. */
export function rateWindows(rate: string): RateWindow[] {
  return rate.split(/[,;]/).map((part) => {
    const [, limit, count, word = ''] = /^\s*(\d+)\s*(?:\/|per)\s*(\d*)\s*([a-z]+)\s*$/.exec(part.toLowerCase()) ?? [];
    const unit = rateUnits.find(([spelling]) => spelling.test(word))?.[1];
    return { limit: Number(limit), length: unit ? toMillis(`${count || 1}${unit}`) : Number.NaN };
  });
}

function isRate(text: string): boolean {
  const isWindow = ({ limit, length }: RateWindow): boolean =>
    limit >= 1 && limit <= limits.messagesPerWindow && length > 0 && length <= toMillis('1d');
  return text.length <= 60 && rateWindows(text).every(isWindow);
}

/** Credentials go to it, so plain HTTP is for this machine only. */
function isTokenUrl(url: string): boolean {
  return /^(?:https:\/\/[^/]|http:\/\/(?:localhost|127(?:\.\d+){3}|\[::1\])(?::\d+)?\/|\$\{)/i.test(url);
}

const rateHint = `must be like 20/m, 3/10s or "5/s, 100/m": up to ${limits.messagesPerWindow} messages in up to a day`;

export const channelDefaults = {
  format: 'markdown',
  expireAfter: '1d',
  failures: 5,
  openFor: '30s',
  // The most that Microsoft 365 allows an account.
  connections: 3,
} as const;

// Long enough that a key which was pasted in is refused for what it is.
const reference = z.string().trim().max(8000);
const hostName = z
  .string()
  .trim()
  .max(253)
  .regex(/^[\w-]+(?:\.[\w-]+)*$/, 'must be a name as DNS has it, with letters, digits, hyphens and dots');

const oauth2Schema = fields({
  tokenUrl: z.string().trim().max(2000).refine(isTokenUrl, 'must be an https:// address'),
  clientId: z.string().trim().min(1).max(500),
  clientSecret: reference.optional().describe('A reference to it.'),
  refreshToken: reference.optional().describe('A reference to it. Left out, the client credentials grant is used.'),
  scope: z.string().trim().max(1000).optional(),
}).refine(({ clientSecret, refreshToken }) => clientSecret || refreshToken, 'needs a clientSecret or a refreshToken');

const dkimSchema = fields({
  selector: textOrNumber(hostName),
  privateKey: reference.describe('A reference to an RSA key in PEM.'),
  domain: hostName.optional().describe('Left out, that of `from`.'),
});

const channelShape = {
  type: choice(channelTypes),
  url: z.string().trim().max(2000).optional().describe('Where messages go. For `file`, a folder in the data folder.'),
  secret: reference.optional().describe('A reference to the signing secret, or the SMTP password.'),
  from: mailbox.optional().describe('The sender of mail.'),
  to: oneOrMany(mailAddress, 50, 1).optional().describe('Who gets mail that names no recipient, such as an alert.'),
  oauth2: oauth2Schema.optional().describe('For mail, in place of a password.'),
  dkim: dkimSchema.optional().describe('Signs each mail.'),
  ehlo: hostName
    .optional()
    .describe("The name in EHLO. Left out, the host's if it has a dot, else the domain of `from`."),
  connections: z.int().min(1).max(limits.mailConnections).optional().meta({
    description: 'The most that each notifier opens to the mail server.',
    default: channelDefaults.connections,
  }),
  rate: z.string({ error: rateHint }).refine(isRate, rateHint).optional().describe("Left out, the service's limit."),
  keyword: z.string().trim().min(1).max(50).optional().describe("The robot's security keyword, put in every message."),
  format: choice(['markdown', 'text']).optional().meta({ default: channelDefaults.format }),
  retry: retrySchema.optional().describe('Left out, after 10s, 1m and 5m.'),
  onUnknown: choice(['retry', 'confirm', 'fail'])
    .optional()
    .describe(
      'What follows a send that may have arrived. Left out, `confirm` for Feishu, WeCom and Slack, else `retry`.',
    ),
  expireAfter: duration('1s')
    .optional()
    .meta({ description: 'How long a delivery waits for its channel.', default: '1d' }),
  breaker: fields({
    failures: z.int().min(1).max(1000).optional().meta({ default: channelDefaults.failures }),
    openFor: duration('1s').optional().meta({ default: channelDefaults.openFor }),
  }).optional(),
};

type ChannelBody = z.infer<z.ZodObject<typeof channelShape>>;

const onlyFor: Partial<Record<keyof ChannelBody, ChannelType[]>> = {
  secret: ['dingtalk', 'feishu', 'webhook', 'mail'],
  from: ['mail'],
  to: ['mail'],
  oauth2: ['mail'],
  dkim: ['mail'],
  ehlo: ['mail'],
  connections: ['mail'],
  keyword: ['dingtalk', 'feishu'],
  format: ['dingtalk', 'feishu', 'wecom'],
};

// Stands for a reference while an address is judged.
const hole = '\0';
const useReference = `write \${secret:NAME} in its place, and give the notifier BELFRY_SECRET_NAME`;

function hasLiteralCredential(type: ChannelType, url: string): boolean {
  const [, password] = /^\w+:\/\/[^:/]*:(.*)@/.exec(url) ?? [];
  const inQuery = [...url.matchAll(/[?&][\w-]*(?:token|key|secret|sign|password|auth)[\w-]*=([^&]*)/gi)];
  // For these two services, the end of the path is the credential.
  const [, inPath] = ['feishu', 'slack'].includes(type) ? (/\/([^/?]+)\/?(?:\?.*)?$/.exec(url) ?? []) : [];
  return [password, inPath, ...inQuery.map(([, value]) => value)].some((value) => value && !value.includes(hole));
}

function urlFault({ type, url }: ChannelBody): string | undefined {
  if (type === 'file') {
    const isInside = /^(?:file:|\.\/)?[\w-][\w.-]*(?:\/[\w-][\w.-]*)*\/?$/.test(url ?? 'default');
    return isInside ? undefined : 'must be a folder inside the data folder, such as outbox, or be left out';
  }
  if (!url) return 'is required';
  const outline = url.replace(secretReference, hole);
  const scheme = type === 'mail' ? 'smtp' : 'http';
  if (!new RegExp(`^(?:${scheme}s?://[^/]|${hole})`, 'i').test(outline)) {
    return `must start with ${scheme}:// or ${scheme}s://, or be a \${secret:NAME} that holds such an address`;
  }
  return hasLiteralCredential(type, outline) ? `holds a credential, which would be stored; ${useReference}` : undefined;
}

function checkChannel(channel: ChannelBody, context: z.RefinementCtx): void {
  const refuse = (field: string, message: string | false | undefined): void => {
    if (message) context.addIssue({ code: 'custom', path: field.split('.'), message });
  };
  const { type, secret, from, oauth2, dkim } = channel;
  refuse('url', urlFault(channel));
  const credentials = {
    secret,
    'oauth2.clientSecret': oauth2?.clientSecret,
    'oauth2.refreshToken': oauth2?.refreshToken,
    'dkim.privateKey': dkim?.privateKey,
  };
  for (const [field, value] of Object.entries(credentials)) {
    refuse(
      field,
      value !== undefined && value.replace(secretReference, hole) !== hole && `would be stored; ${useReference}`,
    );
  }
  refuse('secret', secret && oauth2 && 'is the password, which oauth2 replaces; remove one of them');
  refuse('from', type === 'mail' && !from && 'is required for mail, as in "Belfry <belfry@example.com>"');
  for (const [field, types] of Object.entries(onlyFor)) {
    refuse(field, field in channel && !types.includes(type) && `is only for ${types.join(', ')}; remove it`);
  }
}

export const channelSchema = fields({ name: channelName, ...channelShape }).superRefine(checkChannel);
export type Channel = z.infer<typeof channelSchema>;

export const channelBodySchema = fields({ name: channelName.optional(), ...channelShape }).superRefine(checkChannel);

const breakerStatusSchema = z.object({
  state: z.enum(['closed', 'open', 'half-open']),
  until: time.nullable().describe('When one delivery is let through, as a probe.'),
  cause: z.string().nullable().describe('Why it is open, or why the latest send failed.'),
  failingSince: time.nullable().describe('Since when every send has failed.'),
});
export type BreakerStatus = z.infer<typeof breakerStatusSchema>;

export const channelStatusSchema = z.object({
  name: channelName,
  ...channelShape,
  breaker: z.intersection(breakerStatusSchema, z.object({ failures: z.int(), openFor: z.string() })),
  job: z.string().describe('The built-in job whose runs are its deliveries.'),
  stopped: z.boolean(),
  failing: z
    .boolean()
    .describe('Whether its latest send failed by a fault of the channel, or its breaker is not closed.'),
  waiting: z.int().describe('Deliveries that wait for a notifier, the breaker or the rate.'),
});
export type ChannelStatus = z.infer<typeof channelStatusSchema>;

/** Where an alert goes. */
export const addresseeShape = {
  channel: channelName,
  to: oneOrMany(mailAddress, 50, 1).optional().describe("For a mail channel. Left out, the channel's `to`."),
  mention: mentions.optional(),
};
export type Addressee = z.infer<z.ZodObject<typeof addresseeShape>>;

export const channelTestSchema = fields({ to: mailAddress.optional() });
