import { createHmac } from 'node:crypto';
import { channelFields } from '../../../../schemas/channel.js';
import type { Line, Span } from '../../../../schemas/delivery.js';
import type { OutboundReply } from '../../../platform/outbound/reply.js';
import type { ChannelType, DriverContext } from '../sending/channel-type.js';
import { urlFault } from '../sending/channel-type.js';
import type { Driver, Outgoing } from '../sending/driver.js';
import { classifyByCode, type KnownCode } from '../sending/http.js';
import { fullWidth, layOut, type Markup, plainText, withKeyword } from '../sending/layout.js';
import { jsonBytes, type Portion, split } from '../sending/split.js';

const knownCodes: KnownCode[] = [
  { codes: [11232], kind: 'transient', fix: 'it is throttling, as it may on the hour and the half hour' },
  { codes: [9499], words: /too many/i, kind: 'transient', fix: 'it is throttling' },
  { codes: [9499], kind: 'message', fix: 'it cannot take this message' },
  { codes: [19021], kind: 'channel', fix: "set the channel's secret to the bot's, and check the notifier's clock" },
  { codes: [19022], kind: 'channel', fix: "add the notifier's address to the bot's list" },
  { codes: [19024], kind: 'message', fix: "set the channel's keyword to one of the bot's" },
  { codes: [19001], kind: 'channel', fix: "copy the bot's webhook address again" },
];

// Its limit of 20,000, less room for the signature.
const maxBytes = 19_900;

const text: Markup = { ...plainText, escape: (words) => words.replace(/<(?=\/?[a-z])/gi, fullWidth) };

/** Unlike DingTalk's: the key holds the time, and the message is empty. */
export function signature(secret: string, seconds: number): { timestamp: string; sign: string } {
  return { timestamp: String(seconds), sign: createHmac('sha256', `${seconds}\n${secret}`).digest('base64') };
}

function elementOf(span: Span): object {
  return { text: text.escape(span.text), ...(span.link ? { tag: 'a', href: span.link } : { tag: 'text' }) };
}

function paragraphsOf({ spans, style, startsItem }: Line, index: number): object[][] {
  const marker = style && text.line[style]('');
  const paragraph = [...(marker ? [{ text: marker }] : []), ...spans].map(elementOf);
  return startsItem && index > 0 ? [[elementOf({ text: ' ' })], paragraph] : [paragraph];
}

/** A rich-text post has no markup to escape: its links and mentions are elements. */
function bodyOf({ channel, mention }: Outgoing, portion: Portion): object {
  const title = withKeyword(portion.title, channel.keyword);
  const people = portion.index === 0 ? mention : [];
  if (channel.format === 'text') {
    const footer = people.map((id) => `<at user_id="${id}"></at>`).join(' ');
    return { msg_type: 'text', content: { text: layOut(text, { ...portion, title }, footer) } };
  }
  const mentions = people.length > 0 ? [people.map((id) => ({ tag: 'at', user_id: id }))] : [];
  const content = [...portion.lines.flatMap(paragraphsOf), ...mentions];
  const post = { title: text.escape(title), content: content.length > 0 ? content : [[elementOf({ text: ' ' })]] };
  return { msg_type: 'post', content: { post: { zh_cn: post } } };
}

function createDriver({ post }: DriverContext): Driver<object, OutboundReply> {
  return {
    render: (outgoing) =>
      split(outgoing.message, (portion) => bodyOf(outgoing, portion), { maxBytes, sizeOf: jsonBytes }),
    send: (body, { channel: { url = '', secret } }, signal) => {
      const signed = secret ? { ...signature(secret, Math.floor(Date.now() / 1000)), ...body } : body;
      return post({ url, body: JSON.stringify(signed) }, signal);
    },
    classify: classifyByCode('Feishu', ['code', 'msg'], knownCodes),
  };
}

export const feishu: ChannelType = {
  name: 'feishu',
  fields: { secret: channelFields.secret, keyword: channelFields.keyword, format: channelFields.format },
  check: ({ url }) => ({ url: urlFault(url, { endsInCredential: true }) }),
  rate: '5/s, 100/m',
  createDriver,
};
