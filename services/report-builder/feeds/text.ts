import { Parser } from 'htmlparser2';
import { truncate } from '../../../schemas/limits.js';
import { oneLine } from '../../../shared/templates/markup.js';

export interface FeedText {
  value: string | undefined;
  /** `unstated` where the format does not say, and publishers write both. */
  kind: 'plain' | 'html' | 'unstated';
}

// Enough to get past the inline styles and images that come before an article's first words.
const longestInput = 64_000;
const chunkLength = 2000;

const unseen: Set<string> = new Set('script style head title template noscript iframe svg rt rp'.split(' '));
const breaksLine: RegExp =
  /^(p|br|hr|div|h[1-6]|li|[uod]l|d[td]|t[rdh]|table|pre|blockquote|section|article|aside|header|footer|figure|figcaption|details|summary)$/;

// A closing tag, a comment, an attribute, or a tag that needs no closing. `Vec<T>` and `a < b` have none of these.
const signOfHtml: RegExp = /<\/[a-z][\w:-]{0,30}\s*>|<!--.{0,200}-->|<[a-z]\w{0,30}\s+[\w:-]{1,40}=|<(br|hr|p)\s*\/?>/i;

/** Stops reading once it has more than `length` characters. */
function textOfHtml(html: string, length: number): string {
  let text = '';
  let unseenDepth = 0;
  const crossTag = (name: string, step: number): void => {
    if (unseen.has(name)) unseenDepth += step;
    if (breaksLine.test(name)) text += ' ';
  };
  const parser = new Parser(
    {
      onopentagname: (name: string): void => crossTag(name, 1),
      onclosetag: (name: string): void => crossTag(name, -1),
      ontext: (part: string): void => {
        if (unseenDepth === 0) text += part;
      },
    },
    { recognizeSelfClosing: true, recognizeCDATA: true },
  );
  for (let start = 0; start < html.length && text.length <= 2 * length; start += chunkLength) {
    parser.write(html.slice(start, start + chunkLength));
    text = text.replace(/\s+/g, ' ');
  }
  parser.end();
  return text;
}

/** Text without tags may still have entities, which many feeds escape twice. Only those keep their meaning. */
function asHtml(text: string): string {
  return signOfHtml.test(text) ? text : text.replace(/&(?!#?\w{1,32};)/g, '&amp;').replaceAll('<', '&lt;');
}

/** The first candidate that says anything, as one line without markup, cut to `length`. */
export function firstText(candidates: FeedText[], length: number): string {
  for (const { value, kind } of candidates) {
    if (!value) continue;
    const input = value.slice(0, longestInput);
    const line = oneLine(kind === 'plain' ? input : textOfHtml(kind === 'html' ? input : asHtml(input), length));
    if (line) return truncate(line, length);
  }
  return '';
}
