import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { create, type Font } from 'fontkit';
import decompress from 'woff2-encoder/decompress';

const require = createRequire(import.meta.url);

/** Packages under `@fontsource-variable`. Each cuts its font into small files, and lists the code points of each. */
export type Family = 'inter' | 'noto-sans-sc' | 'noto-sans-kr' | 'noto-emoji';

interface Slice {
  name: string;
  ranges: [first: number, last: number][];
}

const slicesByFamily = new Map<Family, Slice[]>();

function cached<Key, Value>(values: Map<Key, Value>, key: Key, make: () => Value): Value {
  const value = values.get(key) ?? make();
  values.set(key, value);
  return value;
}

function rangeOf(text: string): [number, number] {
  const [first = '', last = first] = text.trim().slice('U+'.length).split('-');
  return [Number.parseInt(first, 16), Number.parseInt(last, 16)];
}

/** The last listed comes first, as in CSS: it has the most common characters. */
function slicesOf(family: Family): Slice[] {
  return cached(slicesByFamily, family, () =>
    Object.entries(require(`@fontsource-variable/${family}/unicode.json`) as Record<string, string>)
      .map(([key, ranges]) => ({
        name: `${family}-${key.replace(/[[\]]/g, '')}`,
        ranges: ranges.split(',').map(rangeOf),
      }))
      .reverse(),
  );
}

/** fontkit can read WOFF2 itself, but then holds the outlines of all its glyphs, used or not. */
async function openFile(family: Family, slice: string): Promise<Font> {
  const woff2 = await readFile(require.resolve(`@fontsource-variable/${family}/files/${slice}-wght-normal.woff2`));
  return create(await decompress(woff2)) as Font;
}

function fontOf(file: Font, weight: number, name: string): Font {
  const font = file.getVariation({ wght: weight });
  const layout = font.layout.bind(font);
  return Object.defineProperties(font, {
    // PDFKit takes two weights of one file for the same font, unless their names differ.
    postscriptName: { value: name },
    // Inter would draw `->` as an arrow and `2x4` as `2×4`. Set here, since PDFKit caches no layout that names features.
    layout: { value: (text: string) => layout(text, { calt: false }) },
  });
}

/** The fonts of one document. Only the files that its text needs are opened, and their memory is freed with it. */
export class Fonts {
  private readonly files = new Map<string, Promise<Font>>();
  private readonly fonts = new Map<string, Font>();
  /** The graphemes that are drawn with the same glyphs of a file. */
  private readonly lookalikes = new Map<string, string[]>();

  /** The first font of these families that has all of the grapheme. */
  async find(grapheme: string, families: Family[], weight: number): Promise<Font | undefined> {
    const codePoints = [...grapheme].map((character) => character.codePointAt(0) ?? 0);
    const [start = 0] = codePoints;
    for (const family of families) {
      for (const { name, ranges } of slicesOf(family)) {
        if (!ranges.some(([first, last]) => first <= start && start <= last)) continue;
        const file = await cached(this.files, name, () => openFile(family, name));
        if (!codePoints.every((codePoint) => file.hasGlyphForCodePoint(codePoint))) continue;
        const fontName = `${name}-w${weight}-${this.copyFor(grapheme, file, name)}`;
        return cached(this.fonts, fontName, () => fontOf(file, weight, fontName));
      }
    }
    return undefined;
  }

  /** A PDF maps a glyph back to one text. So where two share a glyph, as ’ and ʼ do, each gets its own copy of the font. */
  private copyFor(grapheme: string, file: Font, slice: string): number {
    const key = `${slice} ${file.layout(grapheme).glyphs[0]?.id}`;
    const graphemes = cached(this.lookalikes, key, () => []);
    if (!graphemes.includes(grapheme)) graphemes.push(grapheme);
    return graphemes.indexOf(grapheme);
  }
}
