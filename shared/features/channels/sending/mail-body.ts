import type { Message } from '../../../../schemas/delivery.js';
import { escapeHtml, mailFont } from '../../../base/templates/html.js';
import type { Outgoing } from './driver.js';
import { layOut, lineIn, type Markup, plainText } from './layout.js';

export type MailBody = NonNullable<Message['mail']>;

const unsubscribeWords = { en: 'Unsubscribe', zh: '退订' };

// Styles are inline, because many mail programs drop a style sheet.
const html: Markup = {
  escape: escapeHtml,
  bold: (words) => `<strong>${words}</strong>`,
  link: (words, address) => `<a href="${escapeHtml(address)}" style="color:#1a56c4">${words}</a>`,
  line: {
    heading: (words) => `<strong style="font-size:17px">${words}</strong>`,
    quote: (words) =>
      `<span style="display:block;padding-left:12px;border-left:3px solid #d0d5dd;color:#555e6b">${words}</span>`,
    bullet: plainText.line.bullet,
  },
  lineBreak: '',
};

function htmlOf({ title, lines, language = 'en' }: Message): string {
  const rows = lines.map(
    (line) => `<div style="margin-top:${line.startsItem ? 14 : 0}px;white-space:pre-wrap">${lineIn(html, line)}</div>`,
  );
  return `<!doctype html>
<html lang="${language}">
<head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1"><title>${escapeHtml(title)}</title></head>
<body style="margin:0">
<div style="max-width:640px;margin:0 auto;padding:20px 16px;font:15px/1.6 ${mailFont};color:#1c2330;overflow-wrap:anywhere">
<h1 style="margin:0;font-size:20px;line-height:1.35">${escapeHtml(title)}</h1>
${rows.join('\n')}
</div>
</body>
</html>
`;
}

/** The HTML of a message and its plain twin, each with the subscriber's own link to leave by. */
export function mailBodyOf({ message, unsubscribeUrl }: Outgoing): MailBody {
  const body = message.mail ?? { html: htmlOf(message), text: `${layOut(plainText, message)}\n` };
  if (!unsubscribeUrl) return body;
  const words = unsubscribeWords[message.language ?? 'en'];
  const link = `<a href="${escapeHtml(unsubscribeUrl)}" style="color:#667085">${words}</a>`;
  const footer = `<p style="margin:0;padding:8px 16px 24px;text-align:center;font:12px/1.6 ${mailFont}">${link}</p>\n`;
  return {
    html: body.html.replace(/<\/body>|$/i, (end) => footer + end),
    text: `${body.text.trimEnd()}\n\n${words}: ${unsubscribeUrl}\n`,
  };
}
