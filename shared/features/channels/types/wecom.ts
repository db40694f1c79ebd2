import { channelFields } from '../../../../schemas/channel.js';
import type { OutboundReply } from '../../../platform/outbound/reply.js';
import type { ChannelType, DriverContext } from '../sending/channel-type.js';
import type { Driver, Outgoing } from '../sending/driver.js';
import { classifyByCode, type KnownCode } from '../sending/http.js';
import { fullWidth, layOut, type Markup, markdown, plainText } from '../sending/layout.js';
import { type Portion, split } from '../sending/split.js';

const knownCodes: KnownCode[] = [
  { codes: [45009], kind: 'throttled', wait: 60_000, fix: 'something else may be using this robot too' },
  { codes: [93000], kind: 'channel', fix: "copy the robot's webhook address again, with its key" },
  { codes: [93004], kind: 'channel', fix: 'switch the robot on in its group' },
  { codes: [40058, 40008, 44004], kind: 'message', fix: 'it cannot take this message' },
];

// Its text takes `<@user>` and `<a>`. Its Markdown has no escapes and no lists.
const text: Markup = { ...plainText, escape: (words) => words.replace(/<(?=[@/a-z])/gi, fullWidth) };
const richText: Markup = {
  ...markdown,
  escape: (words) => words.replace(/[[\]<>*`]/g, fullWidth),
  escapeStart: (line) => line.trim().replace(/^#/, fullWidth),
  line: { ...markdown.line, bullet: plainText.line.bullet },
  lineBreak: '\n',
};

function isMobile(name: string): boolean {
  return /^\+?\d{7,15}$/.test(name);
}

interface Body {
  content: string;
  mentioned_list?: string[];
  mentioned_mobile_list?: string[];
}

/** Only a text message can mention a mobile number, or everyone. */
function typeOf({ channel, mention }: Outgoing): 'text' | 'markdown' {
  return channel.format === 'text' || mention.some((name) => name === 'all' || isMobile(name)) ? 'text' : 'markdown';
}

function bodyOf(outgoing: Outgoing, portion: Portion): Body {
  const people = portion.index === 0 ? outgoing.mention : [];
  if (typeOf(outgoing) === 'markdown')
    return { content: layOut(richText, portion, people.map((id) => `<@${id}>`).join(' ')) };
  return {
    content: layOut(text, portion),
    mentioned_list: people.filter((name) => !isMobile(name)).map((id) => (id === 'all' ? '@all' : id)),
    mentioned_mobile_list: people.filter(isMobile),
  };
}

function createDriver({ post }: DriverContext): Driver<Body, OutboundReply> {
  return {
    render: (outgoing) =>
      split(outgoing.message, (portion) => bodyOf(outgoing, portion), {
        maxBytes: typeOf(outgoing) === 'text' ? 2048 : 4096,
        sizeOf: ({ content }) => Buffer.byteLength(content),
      }),
    send: (body, outgoing, signal) =>
      post(
        {
          url: outgoing.channel.url ?? '',
          body: JSON.stringify({ msgtype: typeOf(outgoing), [typeOf(outgoing)]: body }),
        },
        signal,
      ),
    classify: classifyByCode('WeCom', ['errcode', 'errmsg'], knownCodes),
  };
}

export const wecom: ChannelType = {
  name: 'wecom',
  fields: { format: channelFields.format },
  rate: '20/m',
  createDriver,
};
