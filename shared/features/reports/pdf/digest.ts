import { oneLine, safeLink } from '../../../base/templates/markup.js';
import { digestWording } from '../wording.js';
import { dateInWords, languageOf, type PdfEdition, titleOf } from './edition.js';
import { beside, colors, gap, type Pages, type Row } from './pages.js';

/** What the PDF shows of a digest's stored items. */
interface Story {
  title: string;
  link: string;
  summary: string;
  source: string;
  alsoIn: string[];
  age: string | null;
}

type Wording = (typeof digestWording)['en'];

const body = { left: 26 };

async function rowsOf(pages: Pages, story: Story, number: number, words: Wording): Promise<Row[]> {
  const { title, link, summary, source, alsoIn, age } = story;
  const address = safeLink(link);
  // On paper, the host is all that is left of the link.
  const host = address && new URL(address).host.replace(/^www\./, '');
  const others = `${words.alsoIn} ${alsoIn.slice(0, 3).join(words.comma)}`;
  const details = [host !== source && host, age, alsoIn.length > 0 && others].filter(Boolean);
  const heading = { size: 12, bold: true };
  const small = { size: 8.5, color: colors.quiet };
  const origin = [
    { ...small, text: source, link, color: colors.accent, bold: true },
    ...details.map((detail) => ({ ...small, text: `· ${detail}` })),
  ];
  return [
    pages.rule(),
    gap(10),
    ...beside(
      await pages.text([{ ...heading, text: `${number}.`, color: colors.accent }]),
      await pages.text([{ ...heading, text: title, link, color: colors.ink }], body),
    ),
    gap(2),
    ...(await pages.text([{ text: summary, size: 10, color: colors.text }], body)),
    gap(3),
    ...(await pages.text(origin, body)),
    gap(10),
  ];
}

export async function layOutDigest(pages: Pages, edition: PdfEdition): Promise<void> {
  const stories = edition.items as Story[];
  const words = digestWording[languageOf(edition)];
  await pages.addTitle(titleOf(edition), `${dateInWords(edition)} · ${words.count(stories.length)}`);
  for (const [index, story] of stories.entries()) {
    await pages.add(await rowsOf(pages, story, index + 1, words), {
      bookmark: `${index + 1}. ${oneLine(story.title)}`,
    });
  }
}
