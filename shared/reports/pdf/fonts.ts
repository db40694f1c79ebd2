import { createRequire } from 'node:module';
import { type Font, openSync } from 'fontkit';

const require = createRequire(import.meta.url);

/** Packages under `@fontsource-variable`. Each cuts its font into small files, and lists the code points of each. */
export type Family = 'inter' | 'noto-sans-sc' | 'noto-sans-kr' | 'noto-emoji';

interface Slice {
  name: string;
  ranges: [first: number, last: number][];
}

const slicesByFamily = new Map<Family, Slice[]>();

function rangeOf(text: string): [number, number] {
  const [first = '', last = first] = text.trim().slice('U+'.length).split('-');
  return [Number.parseInt(first, 16), Number.parseInt(last, 16)];
}

/** The last listed comes first, as in CSS: it has the most common characters. */
function slicesOf(family: Family): Slice[] {
  const known = slicesByFamily.get(family);
  if (known) return known;
  const listed = require(`@fontsource-variable/${family}/unicode.json`) as Record<string, string>;
  const slices = Object.entries(listed)
    .map(([key, ranges]) => ({
      name: `${family}-${key.replace(/[[\]]/g, '')}`,
      ranges: ranges.split(',').map(rangeOf),
    }))
    .reverse();
  slicesByFamily.set(family, slices);
  return slices;
}

/** The fonts of one document. Only the files that its text needs are opened, and their memory is freed with it. */
export class Fonts {
  private readonly files = new Map<string, Font>();
  private readonly weights = new Map<string, Font>();

  /** The first font of these families that has all the characters. */
  find(characters: string, families: Family[], weight: number): Font | undefined {
    const codePoints = [...characters].map((character) => character.codePointAt(0) ?? 0);
    const [start = 0] = codePoints;
    for (const family of families) {
      for (const { name, ranges } of slicesOf(family)) {
        if (!ranges.some(([first, last]) => first <= start && start <= last)) continue;
        const font = this.open(family, name, weight);
        if (codePoints.every((codePoint) => font.hasGlyphForCodePoint(codePoint))) return font;
      }
    }
    return undefined;
  }

  private open(family: Family, slice: string, weight: number): Font {
    const name = `${slice}-w${weight}`;
    const known = this.weights.get(name);
    if (known) return known;
    const path = require.resolve(`@fontsource-variable/${family}/files/${slice}-wght-normal.woff2`);
    const file = this.files.get(slice) ?? (openSync(path) as Font);
    // PDFKit takes two weights of one file for the same font, unless their names differ.
    const font = Object.defineProperty(file.getVariation({ wght: weight }), 'postscriptName', { value: name });
    this.files.set(slice, file);
    this.weights.set(name, font);
    return font;
  }
}
