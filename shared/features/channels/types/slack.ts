import { type OutboundReply, textOf } from '../../../platform/outbound/reply.js';
import type { ChannelType, DriverContext } from '../sending/channel-type.js';
import { urlFault } from '../sending/channel-type.js';
import type { Driver } from '../sending/driver.js';
import { faultOfStatus } from '../sending/http.js';
import { fullWidth, layOut, type Markup, plainText } from '../sending/layout.js';
import { split } from '../sending/split.js';

const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

const mrkdwn: Markup = {
  // Slack has escapes for these three only.
  escape: (text) =>
    text
      .replace(/[&<>]/g, (character) => entities[character] ?? character)
      .replace(/[*`]|(?<![\p{L}\p{N}/])[_~]/gu, fullWidth),
  bold: (text) => `*${text}*`,
  link: (text, address) => `<${address.replaceAll('&', '&amp;')}|${text}>`,
  line: { heading: (text) => `*${text}*`, quote: (text) => `> ${text}`, bullet: plainText.line.bullet },
  lineBreak: '\n',
};

// Past about this, Slack splits a message itself, wherever it likes.
const maxBytes = 4000;

function createDriver({ post }: DriverContext): Driver<string, OutboundReply> {
  return {
    render: ({ message, mention }) => {
      const mentions = mention.map((id) => (id === 'all' ? '<!channel>' : `<@${id}>`)).join(' ');
      return split(message, (portion) => layOut(mrkdwn, portion, portion.index === 0 ? mentions : ''), {
        maxBytes,
        sizeOf: (text) => text.length,
      });
    },
    send: (text, { channel: { url = '' } }, signal) => post({ url, body: JSON.stringify({ text }) }, signal),
    classify: (reply) =>
      reply.status === 200 && textOf(reply).trim() === 'ok' ? undefined : faultOfStatus('Slack', reply),
  };
}

export const slack: ChannelType = {
  name: 'slack',
  check: ({ url }) => ({ url: urlFault(url, { endsInCredential: true }) }),
  rate: '1/s',
  createDriver,
};
