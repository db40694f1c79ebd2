import { createHmac } from 'node:crypto';
import { channelFields } from '../../../../schemas/channel.js';
import { hashOf } from '../../../base/hash.js';
import type { OutboundReply } from '../../../platform/outbound/reply.js';
import type { ChannelType, DriverContext } from '../sending/channel-type.js';
import type { Driver, Outgoing } from '../sending/driver.js';
import { classifyByCode, type KnownCode } from '../sending/http.js';
import { layOut, markdown, plainText, withKeyword } from '../sending/layout.js';
import { jsonBytes, type Portion, split } from '../sending/split.js';

const blockedFor = 600_000;

const knownCodes: KnownCode[] = [
  {
    codes: [410100, 130101, 660026],
    kind: 'throttled',
    wait: blockedFor,
    fix: 'something else may be using this robot too',
  },
  { codes: [90030], kind: 'throttled', wait: 3_600_000, fix: "the organisation's quota of webhook calls is used up" },
  {
    codes: [310000],
    words: /keyword|关键词/i,
    kind: 'message',
    fix: "set the channel's keyword to one of the robot's",
  },
  {
    codes: [310000],
    words: /whitelist|白名单/i,
    kind: 'channel',
    fix: "add the notifier's address to the robot's list",
  },
  // Its message for a bad signature also speaks of the timestamp.
  {
    codes: [310000],
    words: /sign not|签名不/i,
    kind: 'channel',
    fix: "set the channel's secret to the robot's, including SEC",
  },
  { codes: [310000], words: /timestamp|时间戳/i, kind: 'transient', fix: "check the notifier's clock" },
  {
    codes: [310000],
    kind: 'channel',
    fix: "check the robot's security settings against the channel's secret and keyword",
  },
  { codes: [300001, 300005, 400101], kind: 'channel', fix: "copy the robot's webhook address again, with its token" },
  { codes: [400102], kind: 'channel', fix: 'switch the robot on in its group' },
  { codes: [400106, 400013], kind: 'channel', fix: "the robot or its group is gone, so change the channel's url" },
  { codes: [430101, 430102, 430103, 430104], kind: 'message', fix: 'its content filter refused the message' },
  { codes: [460101, 101002, 400105, 40035, 43002, 43004], kind: 'message', fix: 'it cannot take this message' },
];

export function signedUrl(url: string, secret: string | undefined, now: number): string {
  if (!secret || !URL.canParse(url)) return url;
  const signed = new URL(url);
  signed.searchParams.set('timestamp', String(now));
  signed.searchParams.set('sign', createHmac('sha256', secret).update(`${now}\n${secret}`).digest('base64'));
  return signed.href;
}

function bodyOf({ id, channel, mention }: Outgoing, portion: Portion): object {
  const title = withKeyword(portion.title, channel.keyword);
  const isFirst = portion.index === 0;
  const people = isFirst ? mention.filter((name) => name !== 'all') : [];
  const isMobile = (name: string): boolean => /^(?:1\d{10}|\+[\d-]+)$/.test(name);
  const at = {
    atMobiles: people.filter(isMobile),
    atUserIds: people.filter((name) => !isMobile(name)),
    isAtAll: isFirst && mention.includes('all'),
  };
  // A mention works only if it is in the text too.
  const footer = people.map((name) => `@${name}`).join(' ');
  // By this key DingTalk drops a repeat.
  const common = { at, msgUuid: hashOf(id, portion.index) };
  if (channel.format === 'text') {
    return { msgtype: 'text', text: { content: layOut(plainText, { ...portion, title }, footer) }, ...common };
  }
  return { msgtype: 'markdown', markdown: { title, text: layOut(markdown, { ...portion, title }, footer) }, ...common };
}

function createDriver({ post }: DriverContext): Driver<object, OutboundReply> {
  return {
    isIdempotent: true,
    render: (outgoing) =>
      split(outgoing.message, (portion) => bodyOf(outgoing, portion), { maxBytes: 20_000, sizeOf: jsonBytes }),
    send: (body, { channel: { url = '', secret } }, signal) =>
      post({ url: signedUrl(url, secret, Date.now()), body: JSON.stringify(body) }, signal),
    classify: classifyByCode('DingTalk', ['errcode', 'errmsg'], knownCodes),
  };
}

export const dingtalk: ChannelType = {
  name: 'dingtalk',
  fields: { secret: channelFields.secret, keyword: channelFields.keyword, format: channelFields.format },
  onUnknown: 'retry',
  rate: '20/m',
  createDriver,
};
