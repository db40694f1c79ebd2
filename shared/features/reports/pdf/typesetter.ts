import type { Font } from 'fontkit';
import { LineBreaker } from 'linebreak';
import { oneLine, safeLink } from '../../../base/templates/markup.js';
import { type Family, Fonts } from './fonts.js';

export interface Style {
  size: number;
  color: string;
  bold?: boolean;
}

export interface Span extends Style {
  text: string;
  link?: string;
}

/** Characters of one span that one font draws. */
interface Run {
  span: Span;
  font: Font;
  text: string;
  width: number;
}

export interface TextLine {
  runs: Run[];
  width: number;
}

const graphemes = new Intl.Segmenter('en', { granularity: 'grapheme' });
const invisible = /\p{Default_Ignorable_Code_Point}/gu;
const emoji = /\p{Emoji_Presentation}|\uFE0F/u;
const han = /\p{Script=Han}/u;
/** Chinese shares these with English, but sets them wider. */
const sharedPunctuation = /[“”…—]/;
const missingSign = '□';
/** Each takes memory. Fifty real Chinese stories have about 1,100, but a hostile feed could ask for 25,000. */
const mostDistinctCharacters = 6000;

function familiesFor(grapheme: string, isChinese: boolean): Family[] {
  const all: Family[] = ['inter', 'noto-sans-sc', 'noto-sans-kr', 'noto-emoji'];
  if (emoji.test(grapheme)) return ['noto-emoji', ...all];
  return isChinese && sharedPunctuation.test(grapheme) ? ['noto-sans-sc', ...all] : all;
}

function widthOf(runs: Run[]): number {
  return runs.reduce((sum, { width }) => sum + width, 0);
}

function withoutLastSpace(runs: Run[]): Run[] {
  return runs.at(-1)?.text === ' ' ? runs.slice(0, -1) : runs;
}

/** The stretches between the places where Unicode allows a line to break. */
function wordsOf(characters: Run[]): Run[][] {
  const breaks = new Set([...new LineBreaker(characters.map(({ text }) => text).join(''))].map((at) => at.position));
  const words: Run[][] = [];
  let position = 0;
  for (const character of characters) {
    if (position === 0 || breaks.has(position)) words.push([]);
    words.at(-1)?.push(character);
    position += character.text.length;
  }
  return words;
}

/** Breaks text into lines and draws them. PDFKit's own wrapping cannot fall back from one font to another. */
export class Typesetter {
  private readonly fonts = new Fonts();
  private readonly chosen = new Map<string, Pick<Run, 'font' | 'text'>>();

  constructor(private readonly document: PDFKit.PDFDocument) {}

  /** A space goes between spans. A word that is wider than a line is broken anywhere. */
  async wrap(spans: Span[], width: number): Promise<TextLine[]> {
    const lines: Run[][] = [];
    let room = 0;
    for (const word of wordsOf(await this.charactersOf(spans))) {
      const fits = widthOf(withoutLastSpace(word)) <= width;
      for (const part of fits ? [word] : word.map((character) => [character])) {
        if (lines.length === 0 || widthOf(withoutLastSpace(part)) > Math.max(room, 0)) {
          lines.push([]);
          room = width;
        }
        lines.at(-1)?.push(...part);
        room -= widthOf(part);
      }
    }
    return lines.map((characters) => this.lineOf(withoutLastSpace(characters)));
  }

  draw({ runs }: TextLine, left: number, baseline: number): void {
    const { document } = this;
    const links = new Map<Span, { left: number; right: number }>();
    let x = left;
    for (const { span, font, text, width } of runs) {
      this.select(font, span)
        .fillColor(span.color)
        .text(text, x, baseline, { lineBreak: false, baseline: 'alphabetic' });
      links.set(span, { left: links.get(span)?.left ?? x, right: x + width });
      x += width;
    }
    for (const [{ link = '', size }, box] of links) {
      const address = safeLink(link);
      if (address) document.link(box.left, baseline - size, box.right - box.left, size * 1.3, address);
    }
  }

  private select(font: Font, { size }: Style): PDFKit.PDFDocument {
    // PDFKit takes a fontkit font, though its types do not say so.
    return this.document.font(font as unknown as Buffer, size);
  }

  private async charactersOf(spans: Span[]): Promise<Run[]> {
    const isChinese = spans.some(({ text }) => han.test(text));
    const characters: Run[] = [];
    for (const span of spans) {
      const whole = oneLine(span.text).normalize() + (span === spans.at(-1) ? '' : ' ');
      for (const { segment } of graphemes.segment(whole)) {
        if (segment.replace(invisible, '') === '') continue;
        const { font, text } = await this.choose(segment, isChinese, span.bold ? 650 : 400);
        // Kerning makes a character's width depend on the one before it.
        const last = characters.at(-1);
        const before = last?.span === span && last.font === font ? last.text : '';
        const document = this.select(font, span);
        const width = document.widthOfString(before + text) - document.widthOfString(before);
        characters.push({ span, font, text, width });
      }
    }
    return characters;
  }

  private async choose(grapheme: string, isChinese: boolean, weight: number): Promise<Pick<Run, 'font' | 'text'>> {
    const key = `${isChinese} ${weight} ${grapheme}`;
    const known = this.chosen.get(key);
    if (known) return known;
    if (this.chosen.size >= mostDistinctCharacters && grapheme !== missingSign)
      return this.choose(missingSign, isChinese, weight);
    // In an emoji, invisible characters join the parts.
    const visible = emoji.test(grapheme) ? grapheme : grapheme.replace(invisible, '');
    const [base = ''] = visible;
    // Failing that, a plainer form, such as A for 𝐀, or the letter without its marks.
    for (const text of [visible, visible.normalize('NFKC'), base, missingSign]) {
      const font = await this.fonts.find(text, familiesFor(grapheme, isChinese), weight);
      if (!font) continue;
      this.chosen.set(key, { font, text });
      return { font, text };
    }
    throw new Error('The fonts for PDFs are incomplete. Install Belfry again');
  }

  /** Joins neighbours, so that they are kerned and the file stays small. */
  private lineOf(characters: Run[]): TextLine {
    const runs: Run[] = [];
    for (const next of characters) {
      const last = runs.at(-1);
      if (last?.span === next.span && last.font === next.font) last.text += next.text;
      else runs.push({ ...next });
    }
    for (const run of runs) run.width = this.select(run.font, run.span).widthOfString(run.text);
    return { runs, width: widthOf(runs) };
  }
}
