import type { Language } from '../../../../schemas/report.js';
import { dateInWords, languageOf, type PdfEdition, titleOf } from './edition.js';
import { beside, colors, gap, type Pages, pageWidth, type Row } from './pages.js';
import type { Span } from './typesetter.js';

/** What the PDF shows of a snapshot's stored items. */
interface Group {
  product: string | null;
  environment: string | null;
  workloads: number;
  pods: number;
  availableReplicas: number;
  desiredReplicas: number;
  cpuRequestMillicores: number;
  memoryRequestMib: number;
}

const wordings: Record<Language, { noProduct: string; columns: string[] }> = {
  en: {
    noProduct: '(no product)',
    columns: ['Product · environment', 'Workloads', 'Pods', 'Available', 'CPU (cores)', 'Memory (GiB)'],
  },
  zh: {
    noProduct: '（未标注产品）',
    columns: ['产品 · 环境', '工作负载', 'Pod', '可用副本', 'CPU（核）', '内存（GiB）'],
  },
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

async function addTable(pages: Pages, heading: string, groups: Group[], language: Language): Promise<void> {
  const { noProduct, columns } = wordings[language];
  const labels = columns.map((text) => ({ ...small, text }));
  const header = await tableRow(pages, labels);
  for (const [index, group] of groups.entries()) {
    const row = await tableRow(pages, cellsOf(group, noProduct));
    if (index === 0) await pages.add([...(await headingOf(pages, heading)), ...header, ...row], { bookmark: heading });
    else await pages.add(row, { afterBreak: header });
  }
}

async function addList(pages: Pages, [heading = '', ...entries]: string[]): Promise<void> {
  const rows = await headingOf(pages, heading);
  for (const entry of entries) rows.push(...(await tableRow(pages, [{ ...plain, text: entry.slice('- '.length) }])));
  await pages.add(rows, { bookmark: heading });
}

/**
 * The table is made from the items. The totals and the troubles are stored only in words, so they come from the
 * paragraphs of the mail's text: the title, the totals, the groups if there are any, each list of troubles, a footnote.
 */
export async function layOutSnapshot(pages: Pages, edition: PdfEdition): Promise<void> {
  const groups = edition.items as Group[];
  const paragraphs = (edition.message.mail?.text ?? '').trim().split('\n\n');
  const [, [clusters, totals = ''] = [], ...lists] = paragraphs.map((paragraph) => paragraph.split('\n'));
  const [footnote = ''] = lists.pop() ?? [];
  const [groupsHeading = ''] = (groups.length > 0 && lists.shift()) || [];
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
  // Before the table, which may run over many pages.
  for (const list of lists) await addList(pages, list);
  await addTable(pages, groupsHeading, groups, languageOf(edition));
}
