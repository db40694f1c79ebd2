import { Parser } from 'htmlparser2';
import { truncate } from '../../../../schemas/limits.js';
import { oneLine } from '../../../base/templates/markup.js';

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

const anyTag: RegExp = /<(\/?)([a-z][a-z\d]{0,30})(?:[\s/][^<>]*)?>/gi;
const formatting: RegExp =
  /^(a|abbr|b|bdi|big|center|cite|code|del|div|em|font|h[1-6]|i|ins|kbd|mark|nobr|p|q|r[bpt]|ruby|s|samp|small|span|strike|strong|su[bp]|time|tt|u|var)$/;

// What stands between two tags that a title only names, as in "<div> and </div>".
const betweenNamedTags: RegExp = /^(?:\.{3}|…|, | (?:and|or|vs\.?|[和与或]) )?$/;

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
function escaped(text: string): string {
  return text.replace(/&(?!#?\w{1,32};)/g, '&amp;').replaceAll('<', '&lt;');
}

/** An element that is never closed would hide all that follows, so the text only names it. */
function bodyAsHtml(value: string, kind: FeedText['kind']): string {
  const input = value.slice(0, longestInput);
  if (kind === 'unstated' && !signOfHtml.test(input)) return escaped(input);
  const closed = new Map<string, boolean>();
  return input.replace(anyTag, (tag, slash: string, written: string) => {
    const name = written.toLowerCase();
    if (slash || !unseen.has(name) || tag.endsWith('/>') || /^r[tp]$/.test(name)) return tag;
    if (!closed.has(name)) closed.set(name, new RegExp(`</${name}`, 'i').test(value));
    return closed.get(name) ? tag : escaped(tag);
  });
}

/**
 * Titles name tags more often than they use them, whatever type they claim. So markup is only a pair of formatting
 * tags around something, a picture, or a break that touches a word.
 */
function titleAsHtml(value: string): string {
  const title = value.slice(0, longestInput);
  const tags = [...title.matchAll(anyTag)];
  const markup = new Set<RegExpExecArray>();
  const unclosed = new Map<string, RegExpExecArray[]>();
  for (const tag of tags) {
    const { 0: source, 1: slash, 2: written = '', index } = tag;
    const name = written.toLowerCase();
    const around = (title[index - 1] ?? ' ') + (title[index + source.length] ?? ' ');
    const isBreak = /^w?br$/.test(name) && /^[^\s("'`“‘].$|^.[\p{L}\p{N}]$/u.test(around);
    if (isBreak || (name === 'img' && /\ssrc\s*=/i.test(source))) markup.add(tag);
    if (!formatting.test(name)) continue;
    const starts = unclosed.get(name) ?? [];
    unclosed.set(name, starts);
    if (!slash) starts.push(tag);
    const start = slash ? starts.pop() : undefined;
    if (!start) continue;
    const inside = title.slice(start.index + start[0].length, index);
    if (start[0].includes('=') || !betweenNamedTags.test(inside)) markup.add(start).add(tag);
  }
  let [html, at] = ['', 0];
  for (const { 0: source, index } of tags.filter((tag) => markup.has(tag))) {
    html += escaped(title.slice(at, index)) + source;
    at = index + source.length;
  }
  return html + escaped(title.slice(at));
}

function firstLine(candidates: FeedText[], length: number, asHtml: typeof bodyAsHtml): string {
  for (const { value, kind } of candidates) {
    if (!value) continue;
    const line = oneLine(kind === 'plain' ? value.slice(0, longestInput) : textOfHtml(asHtml(value, kind), length));
    if (line) return truncate(line, length);
  }
  return '';
}

/** The first candidate that says anything, as one line without markup, cut to `length`. */
export function firstText(candidates: FeedText[], length: number): string {
  return firstLine(candidates, length, bodyAsHtml);
}

/** As `firstText`, but the tags that a title names stay in it. */
export function firstTitle(candidates: FeedText[], length: number): string {
  return firstLine(candidates, length, titleAsHtml);
}
