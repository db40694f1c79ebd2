import type { Message } from '../../../../schemas/delivery.js';
import type { Language, ReportKind } from '../../../../schemas/report.js';

/** What a PDF is made from: the stored parts of a report. */
export interface PdfEdition {
  kind: ReportKind;
  day: string;
  message: Message;
  items: unknown[];
}

export const locales: Record<Language, string> = { en: 'en-GB', zh: 'zh-CN' };

export function languageOf({ message }: PdfEdition): Language {
  return message.language ?? 'en';
}

/** Without the date that a message's title ends in. */
export function titleOf({ message: { title }, day }: PdfEdition): string {
  const date = ` · ${day}`;
  return title.endsWith(date) ? title.slice(0, -date.length) : title;
}

export function dateInWords(edition: PdfEdition): string {
  const format = new Intl.DateTimeFormat(locales[languageOf(edition)], { dateStyle: 'full', timeZone: 'UTC' });
  return format.format(Date.parse(edition.day));
}
