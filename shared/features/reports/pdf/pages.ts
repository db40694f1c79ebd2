import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Span, type TextLine, Typesetter } from './typesetter.js';

/** Those of the mails. */
export const colors = {
  ink: '#161b24',
  text: '#3f4754',
  quiet: '#5d6675',
  accent: '#b4451f',
  alarm: '#b42318',
  rule: '#dcdfe5',
};

// In points, on A4.
const margin = { left: 56, top: 54, bottom: 778 };
const footerTop = 794;
export const pageWidth = 483;

/** A strip across the page, which is never split. */
export interface Row {
  height: number;
  draw(top: number): void;
}

/** Where text goes, measured from the left margin. */
export interface Column {
  left?: number;
  width?: number;
  alignRight?: boolean;
}

export interface BlockOptions {
  bookmark?: string;
  /** Goes first if the block starts a new page, as a table's header does. */
  afterBreak?: Row[];
}

export function gap(height: number): Row {
  return { height, draw: () => {} };
}

/** Sets columns side by side, line for line. */
export function beside(...columns: Row[][]): Row[] {
  return Array.from({ length: Math.max(...columns.map(({ length }) => length)) }, (_, index) => {
    const cells = columns.flatMap((rows) => rows[index] ?? []);
    const draw = (top: number): void => {
      for (const cell of cells) cell.draw(top);
    };
    return { height: Math.max(...cells.map(({ height }) => height)), draw };
  });
}

/** Makes rows, and fills pages with blocks of them. */
export class Pages {
  private readonly typesetter: Typesetter;
  private top = margin.top;

  constructor(private readonly document: PDFKit.PDFDocument) {
    this.typesetter = new Typesetter(document);
  }

  async text(spans: Span[], { left = 0, width = pageWidth - left, alignRight = false }: Column = {}): Promise<Row[]> {
    const size = Math.max(...spans.map((span) => span.size));
    const rowOf = (line: TextLine): Row => {
      const x = margin.left + left + (alignRight ? width - line.width : 0);
      return { height: size * 1.2 + 4, draw: (top) => this.typesetter.draw(line, x, top + size * 0.96 + 2) };
    };
    return (await this.typesetter.wrap(spans, width)).map(rowOf);
  }

  rule(height = 0.5, color = colors.rule): Row {
    return { height, draw: (top) => void this.document.rect(margin.left, top, pageWidth, height).fill(color) };
  }

  /** The head of the first page. */
  async addTitle(title: string, subtitle: string): Promise<void> {
    await this.add([
      this.rule(3, colors.accent),
      gap(16),
      ...(await this.text([{ text: title, size: 23, color: colors.ink, bold: true }])),
      gap(2),
      ...(await this.text([{ text: subtitle, size: 10.5, color: colors.quiet }])),
      gap(16),
    ]);
  }

  /** Keeps the rows on one page, unless they are more than a page holds. */
  async add(rows: Row[], { bookmark, afterBreak = [] }: BlockOptions = {}): Promise<void> {
    const height = rows.reduce((sum, row) => sum + row.height, 0);
    if (this.top + height > margin.bottom && margin.top + height <= margin.bottom) this.breakPage(afterBreak);
    for (const [index, row] of rows.entries()) {
      if (this.top + row.height > margin.bottom) this.breakPage(afterBreak);
      if (index === 0 && bookmark) this.document.outline.addItem(bookmark);
      this.place(row);
    }
    // The process has requests to answer and leases to renew meanwhile.
    await nextTurn();
  }

  /** Call it last, when the number of pages is known. */
  async addFooters(title: string): Promise<void> {
    const { count } = this.document.bufferedPageRange();
    const style = { size: 8, color: colors.quiet };
    const name = await this.text([{ ...style, text: title }], { width: pageWidth - 60 });
    for (let page = 0; page < count; page++) {
      this.document.switchToPage(page);
      const number = await this.text([{ ...style, text: `${page + 1} / ${count}` }], { alignRight: true });
      for (const row of [...name.slice(0, 1), ...number]) row.draw(footerTop);
    }
  }

  private breakPage(first: Row[]): void {
    this.document.addPage();
    this.top = margin.top;
    for (const row of first) this.place(row);
  }

  private place(row: Row): void {
    row.draw(this.top);
    this.top += row.height;
  }
}
