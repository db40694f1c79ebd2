import { hash } from 'node:crypto';
import { messageOfReport, type ReportRow } from '../reports.js';
import { type PdfEdition, titleOf } from './edition.js';

export interface PdfFile {
  filename: string;
  content: Buffer;
}

/** Mail to a list asks for the same PDF once for each reader. Keyed by a hash of the edition, oldest first. */
const recent = new Map<string, Promise<Buffer>>();
const mostRecent = 8;

/** Editions are rendered one at a time, so that many requests need no more memory than one. */
let queue: Promise<unknown> = Promise.resolve();

/** The same edition always gives the same bytes. The PDF library is loaded by the first call. */
export function renderPdf({ kind, day, message, items }: PdfEdition): Promise<Buffer> {
  const edition = { kind, day, message, items };
  const key = hash('sha256', JSON.stringify(edition));
  const known = recent.get(key);
  if (known) return known;
  const content = queue.then(async () => (await import('./document.js')).writeDocument(edition));
  queue = content.catch(() => recent.delete(key));
  recent.set(key, content);
  for (const old of [...recent.keys()].slice(0, -mostRecent)) recent.delete(old);
  return content;
}

/** Only words and hyphens, and within the 255 bytes that file systems allow. */
function filenameOf(edition: PdfEdition): string {
  const start = [...titleOf(edition)].slice(0, 50).join('');
  const words = start.match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [edition.kind];
  return `${[...words, edition.day].join('-')}.pdf`;
}

/** The row must have been read with its payloads. */
export async function pdfOfReport(row: ReportRow): Promise<PdfFile> {
  const items = JSON.parse(String(row.items)) as unknown[];
  const edition = { kind: row.kind, day: row.day, message: messageOfReport(row), items };
  return { filename: filenameOf(edition), content: await renderPdf(edition) };
}
