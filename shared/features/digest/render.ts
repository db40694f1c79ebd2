import { within } from '../../../schemas/errors.js';
import { limits } from '../../../schemas/limits.js';
import { toIsoOrNull } from '../../../schemas/time.js';
import { escapeHtml } from '../../base/templates/html.js';
import { renderTemplate } from '../../base/templates/liquid.js';
import { asTitle, renderLines } from '../../base/templates/markup.js';
import type { Edition, EditionInfo } from '../reports/edition.js';
import { dayInWords, digestWording, locales } from '../reports/wording.js';
import type { ScoredStory } from './choose.js';
import type { DigestParams } from './params.js';
import { defaultTemplates } from './templates.js';

/** About three lines on a phone. A Chinese character counts as two. */
const summaryWidth = 200;
const wide = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}]/u;

function shortSummary({ title, summary }: ScoredStory): string {
  // Many feeds repeat the title.
  if (summary === title) return '';
  let [kept, width] = ['', 0];
  for (const character of summary) {
    width += wide.test(character) ? 2 : 1;
    if (width > summaryWidth) return `${kept.replace(/[\s,.;:，。；：、]*(?: \w*)?$/, '')}…`;
    kept += character;
  }
  return kept;
}

function ageInWords(published: number | null, { plannedAt, language }: EditionInfo): string | null {
  if (published === null || published > plannedAt) return null;
  const minutes = Math.ceil((plannedAt - published) / 60_000);
  const [amount, unit] =
    minutes < 60
      ? [minutes, 'minute' as const]
      : minutes < 2880
        ? [minutes / 60, 'hour' as const]
        : [minutes / 1440, 'day' as const];
  return new Intl.RelativeTimeFormat(locales[language]).format(-Math.round(amount), unit);
}

export function renderDigest(stories: ScoredStory[], info: EditionInfo, own: DigestParams['templates'] = {}): Edition {
  const { title, language, day, timezone } = info;
  const items = stories.map((story) => ({
    title: story.title,
    link: story.link,
    summary: shortSummary(story),
    source: story.source.name,
    alsoIn: story.alsoIn.map(({ name }) => name),
    published: toIsoOrNull(story.published),
    age: ageInWords(story.isDayOnly ? null : story.published, info),
    score: story.score.total,
    keywords: story.score.keywords,
  }));
  const { count, ...words } = digestWording[language];
  const dateInWords = dayInWords(day, language);
  const scope = { title, language, date: day, dateInWords, countInWords: count(items.length), words, items };
  const rendering = { scope, timezone, maxLength: limits.mailLength };
  const { html, text, chat } = { ...defaultTemplates, ...own };
  const mail = {
    html: within('templates.html', () => renderTemplate(html, rendering, escapeHtml)),
    text: within('templates.text', () => renderTemplate(text, rendering)),
  };
  const lines = within('templates.chat', () => renderLines(chat, { scope, timezone }));
  return {
    message: { title: asTitle(`${title} · ${day}`), language, lines, mail },
    items,
  };
}
