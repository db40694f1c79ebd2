import type { Language } from '../../../schemas/report.js';

export const locales: Record<Language, string> = { en: 'en-GB', zh: 'zh-CN' };

export const digestWording = {
  en: { alsoIn: 'Also in', comma: ', ', count: (count: number) => (count === 1 ? '1 story' : `${count} stories`) },
  zh: { alsoIn: '另见', comma: '、', count: (count: number) => `共 ${count} 条` },
};

export function dayInWords(day: string, language: Language): string {
  return new Intl.DateTimeFormat(locales[language], { dateStyle: 'full', timeZone: 'UTC' }).format(Date.parse(day));
}
