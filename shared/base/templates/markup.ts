import type { Line, Span } from '../../../schemas/delivery.js';
import { limits, truncate } from '../../../schemas/limits.js';
import { checkRenderedLength, type Rendering, renderTemplate } from './liquid.js';

// Code points that Unicode keeps for a program's own use. They hold a value's place while the markup is read.
const placeholder = /\uFDD0(\d+)\uFDD1/g;
const lineBreak = /\r\n|[\n\r\v\f\x85\u2028\u2029]/;
const lineStyle = /^\s*(?:(?<heading>#{1,6})|(?<quote>>)|(?<bullet>[-*+]))\s+/;
// A link's words may hold pairs of brackets, and its address pairs of parentheses.
const inlineMarkup =
  /\*\*(.{1,2000}?)\*\*|\[((?:[^[\]]|\[[^[\]]{0,200}\]){1,2000})\]\(((?:[^\s()]|\([^\s()]{0,200}\)){1,2000})\)/g;

function withoutControls(text: string): string {
  return text.replaceAll('\t', '  ').replace(/[\p{Cc}\uFDD0\uFDD1]/gu, '');
}

export function oneLine(text: string): string {
  return withoutControls(text.replace(/[\s\x85]+/g, ' ')).trim();
}

export function asTitle(text: string): string {
  return truncate(oneLine(text), limits.titleLength);
}

/** The address in a form that no markup can be broken out of, if it is one that a reader may safely follow. */
export function safeLink(text: string): string | undefined {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return undefined;
  const { href, origin } = new URL(text);
  const encoded = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return /[()'"<>|*`]/.test(origin) ? undefined : href.replace(/[()'"<>|*`\\]/g, encoded);
}

function spansOf(markup: string, fill: (text: string) => string, format: Omit<Span, 'text'> = {}): Span[] {
  const spans: Span[] = [];
  let end = 0;
  for (const { 0: whole, 1: bold, 2: label = '', 3: address = '', index } of markup.matchAll(inlineMarkup)) {
    spans.push({ ...format, text: fill(markup.slice(end, index)) });
    const link = safeLink(fill(address).trim());
    spans.push(
      ...spansOf(bold ?? label, fill, bold ? { ...format, bold: true } : { ...format, ...(link && { link }) }),
    );
    end = index + whole.length;
  }
  return [...spans, { ...format, text: fill(markup.slice(end)) }].filter(({ text }) => text);
}

/** A value may hold line breaks. The lines that it adds keep the look of the first, and are never markup. */
function brokenIntoLines(spans: Span[], style: Line['style']): Line[] {
  const lines: Line[] = [{ spans: [], ...(style && { style }) }];
  for (const span of spans) {
    for (const [index, text] of span.text.split(lineBreak).map(withoutControls).entries()) {
      if (index > 0) lines.push({ spans: [], ...(style === 'quote' && { style }) });
      if (text) lines.at(-1)?.spans.push({ ...span, text });
    }
  }
  return lines;
}

/** Drops blank lines, and marks those that follow them. */
function inItems(lines: Line[]): Line[] {
  const isBlank = (line: Line | undefined): boolean => line?.spans.every(({ text }) => !text.trim()) ?? true;
  return lines.flatMap((line, index) =>
    isBlank(line) ? [] : isBlank(lines[index - 1]) ? { ...line, startsItem: true } : line,
  );
}

/**
 * Renders a template that is written in Markdown. Only what its author wrote is read as markup, so no value can
 * become a link, a mention or a tag, in any channel.
 */
export function renderLines(template: string, rendering: Rendering): Line[] {
  const values: string[] = [];
  const markup = renderTemplate(template, rendering, (text) => text && `\uFDD0${values.push(text) - 1}\uFDD1`);
  let length = markup.length;
  const restore = (text: string): string =>
    text.replace(placeholder, (_whole, index: string) => {
      const value = values[Number(index)] ?? '';
      length += value.length;
      checkRenderedLength(length);
      return value;
    });
  const lines = markup.split(lineBreak).flatMap((line) => {
    const { 0: marker = '', groups = {} } = lineStyle.exec(line) ?? { groups: {} };
    const style = (['heading', 'quote', 'bullet'] as const).find((name) => (groups as Record<string, string>)[name]);
    return brokenIntoLines(spansOf(line.slice(marker.length), restore), style);
  });
  return inItems(lines);
}
