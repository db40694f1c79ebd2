import type { Line } from '../../../../schemas/delivery.js';
import type { Language } from '../../../../schemas/report.js';
import type { Group } from '../snapshot-totals.js';
import { wordings } from '../snapshot-wording.js';
import { dateInWords, languageOf, type PdfEdition, titleOf } from './edition.js';
import { beside, colors, gap, type Pages, pageWidth, type Row } from './pages.js';
import type { Span } from './typesetter.js';

const columnNames: Record<Language, string[]> = {
  en: ['Product · environment', 'Workloads', 'Pods', 'Available', 'CPU (cores)', 'Memory (GiB)'],
  zh: ['产品 · 环境', '工作负载', 'Pod', '可用副本', 'CPU（核）', '内存（GiB）'],
};

const plain = { size: 9.5, color: colors.text };
const small = { size: 8.5, color: colors.quiet };
const figureWidth = 64;
const figure = new Intl.NumberFormat('en-US').format;

/** With two decimals, so that a column lines up, unless that would show a small amount as nothing. */
function amount(value: number): string {
  const digits = value > 0 && value < 0.01 ? 3 : 2;
  return value.toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

async function headingOf(pages: Pages, text: string): Promise<Row[]> {
  return [gap(18), ...(await pages.text([{ text, size: 13, color: colors.ink, bold: true }])), gap(5)];
}

/** The first cell takes the room that the figures after it leave. */
async function tableRow(pages: Pages, cells: Span[]): Promise<Row[]> {
  const leftOf = (index: number): number => pageWidth - (cells.length - index) * figureWidth;
  const columns: Row[][] = [];
  for (const [index, cell] of cells.entries()) {
    const column =
      index === 0 ? { width: leftOf(1) } : { left: leftOf(index) + 2, width: figureWidth - 2, alignRight: true };
    columns.push(await pages.text([cell], column));
  }
  return [gap(3), ...beside(...columns), gap(3), pages.rule()];
}

function cellsOf(group: Group, noProduct: string): Span[] {
  const { product, environment, availableReplicas: available, desiredReplicas: desired } = group;
  const format = available < desired ? { color: colors.alarm, bold: true } : {};
  return [
    { ...plain, text: [product ?? noProduct, environment].filter(Boolean).join(' · '), color: colors.ink },
    { ...plain, text: figure(group.workloads) },
    { ...plain, text: figure(group.pods) },
    { ...plain, text: `${figure(available)}/${figure(desired)}`, ...format },
    { ...plain, text: amount(group.cpuRequestMillicores / 1000) },
    { ...plain, text: amount(group.memoryRequestMib / 1024) },
  ];
}

async function addTable(pages: Pages, groups: Group[], language: Language): Promise<void> {
  const { noProduct, groups: heading } = wordings[language];
  const labels = columnNames[language].map((text) => ({ ...small, text }));
  const header = await tableRow(pages, labels);
  for (const [index, group] of groups.entries()) {
    const row = await tableRow(pages, cellsOf(group, noProduct));
    if (index === 0) await pages.add([...(await headingOf(pages, heading)), ...header, ...row], { bookmark: heading });
    else await pages.add(row, { afterBreak: header });
  }
}

async function addList(pages: Pages, [heading = '', ...entries]: string[]): Promise<void> {
  const rows = await headingOf(pages, heading);
  for (const entry of entries) rows.push(...(await tableRow(pages, [{ ...plain, text: entry }])));
  await pages.add(rows, { bookmark: heading });
}

function textOf(line: Line | undefined): string {
  return line?.spans.map(({ text }) => text).join('') ?? '';
}

/** The table is made from the items, and the rest from the lines. A report with no `mailLines` has shorter lists. */
export async function layOutSnapshot(pages: Pages, edition: PdfEdition): Promise<void> {
  const groups = edition.items as Group[];
  const { lines, mailLines = lines } = edition.message;
  const [clusters = '', totals = '', footnote = ''] = [0, 1, -1].map((index) => textOf(mailLines.at(index)));
  const lists: string[][] = [];
  for (const line of mailLines) {
    if (line.style === 'heading') lists.push([]);
    if (line.style) lists.at(-1)?.push(textOf(line));
  }
  await pages.addTitle(titleOf(edition), `${dateInWords(edition)} · ${clusters}`);
  await pages.add([
    pages.rule(),
    gap(10),
    ...(await pages.text([{ text: totals, size: 11, color: colors.ink, bold: true }])),
    gap(2),
    ...(await pages.text([{ ...small, text: footnote }])),
    gap(10),
    pages.rule(),
  ]);
  // Before the table, which may run over many pages. The table replaces the first list, that of the groups.
  for (const list of lists.slice(groups.length > 0 ? 1 : 0)) await addList(pages, list);
  await addTable(pages, groups, languageOf(edition));
}
