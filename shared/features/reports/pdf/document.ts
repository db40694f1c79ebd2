import { buffer } from 'node:stream/consumers';
import PDFDocument from 'pdfkit';
import type { ReportKind } from '../../../../schemas/report.js';
import { locales } from '../wording.js';
import { layOutDigest } from './digest.js';
import { languageOf, type PdfEdition } from './edition.js';
import { Pages } from './pages.js';
import { layOutSnapshot } from './snapshot.js';

const layouts: Record<ReportKind, (pages: Pages, edition: PdfEdition) => Promise<void>> = {
  digest: layOutDigest,
  'k8s-snapshot': layOutSnapshot,
};

export async function writeDocument(edition: PdfEdition): Promise<Buffer> {
  const { title } = edition.message;
  const document = new PDFDocument({
    size: 'A4',
    pdfVersion: '1.7',
    bufferPages: true,
    displayTitle: true,
    lang: locales[languageOf(edition)],
    // The file's id is a hash of these, so the clock must stay out of them.
    info: { Title: title, Creator: 'Belfry', CreationDate: new Date(edition.day) },
  });
  const pages = new Pages(document);
  await layouts[edition.kind](pages, edition);
  await pages.addFooters(title);
  document.end();
  return buffer(document);
}
