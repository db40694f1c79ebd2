import type { Line, Message, Span } from '../../../../schemas/delivery.js';

/** How one service's markup says each thing. */
export interface Markup {
  /** Makes any text show as it is. */
  escape(text: string): string;
  /** The same for what only means something at the start of a line. */
  escapeStart?(line: string): string;
  bold(markup: string): string;
  link(markup: string, address: string): string;
  line: Record<NonNullable<Line['style']>, (markup: string) => string>;
  lineBreak: string;
}

const fullWidthOffset = 0xfee0;

/** Where a service has no escape that all its clients honour, the full-width twin of a character reads the same. */
export function fullWidth(character: string): string {
  return String.fromCharCode(character.charCodeAt(0) + fullWidthOffset);
}

export const plainText: Markup = {
  escape: (text) => text,
  bold: (text) => text,
  link: (text, address) => (text === address ? text : `${text} ( ${address} )`),
  line: { heading: (text) => text, quote: (text) => `  ${text}`, bullet: (text) => `• ${text}` },
  lineBreak: '\n',
};

/** The Markdown of DingTalk. What could make a link or a tag is replaced; what only changes the look is escaped. */
export const markdown: Markup = {
  escape: (text) =>
    text
      .replace(/[\\*`~]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|&(?=#?\w+;)|[!#](?=\s*$)/gu, '\\$&')
      .replace(/[[\]<>]/g, fullWidth),
  escapeStart: (line) => line.trim().replace(/^(\d*)([.)](?=\s|$)|(?<!\d)[#+=|:-])/, '$1\\$2'),
  // Markdown allows no space just inside the stars.
  bold: (text) => (text.trim() ? text.replace(text.trim(), (words) => `**${words}**`) : text),
  link: (text, address) => `[${text}](${address})`,
  line: { heading: (text) => `#### ${text}`, quote: (text) => `> ${text}`, bullet: (text) => `- ${text}` },
  lineBreak: '  \n',
};

function spanIn(markup: Markup, { text, bold, link }: Span): string {
  const words = bold ? markup.bold(markup.escape(text)) : markup.escape(text);
  return link ? markup.link(words, link) : words;
}

export function lineIn(markup: Markup, { spans, style }: Line): string {
  const words = spans.map((span) => spanIn(markup, span)).join('');
  const line = markup.escapeStart?.(words) ?? words;
  return style ? markup.line[style](line) : line;
}

export function linesIn(markup: Markup, lines: Line[]): string {
  const breakBefore = ({ startsItem, style }: Line, previous: Line | undefined): string => {
    if (!previous) return '';
    // Without a blank line, Markdown would run plain text into the quote or list item above it.
    const leavesBlock = previous.style && previous.style !== 'heading' && previous.style !== style;
    return startsItem || leavesBlock ? '\n\n' : markup.lineBreak;
  };
  return lines.map((line, index) => breakBefore(line, lines[index - 1]) + lineIn(markup, line)).join('');
}

/** The title, the lines, and last a line that is markup already, such as mentions. */
export function layOut(markup: Markup, { title, lines }: Pick<Message, 'title' | 'lines'>, footer = ''): string {
  const heading = lineIn(markup, { spans: [{ text: title }], style: 'heading' });
  return [heading, linesIn(markup, lines), footer].filter(Boolean).join('\n\n');
}

/** A robot that is secured by keyword takes no message without it. */
export function withKeyword(title: string, keyword: string | undefined): string {
  return !keyword || title.includes(keyword) ? title : `${keyword} · ${title}`;
}
