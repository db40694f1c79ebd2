import type { Language, ReportKind } from '../../../../schemas/report.js';
import type { ReportMessage } from '../reports.js';
import { dayInWords } from '../wording.js';

/** What a PDF is made from: the stored parts of a report. */
export interface PdfEdition {
  kind: ReportKind;
  day: string;
  message: ReportMessage;
  items: unknown[];
}

export function languageOf({ message }: PdfEdition): Language {
  return message.language ?? 'en';
}

/** Without the date that a message's title ends in. */
export function titleOf({ message: { title }, day }: PdfEdition): string {
  const date = ` · ${day}`;
  return title.endsWith(date) ? title.slice(0, -date.length) : title;
}

export function dateInWords(edition: PdfEdition): string {
  return dayInWords(edition.day, languageOf(edition));
}
