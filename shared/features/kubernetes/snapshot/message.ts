import type { Line } from '../../../../schemas/delivery.js';
import type { Edition, Occasion } from '../../reports/edition.js';
import { mailOf } from './mail.js';
import type { Inventory } from './rows.js';
import { type Figures, type Room, type Section, type Summary, summaryOf } from './summary.js';
import { groupsOf } from './totals.js';
import { type Wording, wordings } from './wording.js';

// Gmail clips a mail at about 100 KB, and a chat message is read at a glance.
const mailRoom: Room = { groups: 50, troubles: 10 };
const chatRoom: Room = { groups: 10, troubles: 5 };
// Keeps an edition within `limits.reportBytes`, whatever the labels.
const mostItems = 4000;

function linesOf({ clusters, overall, groups, troubles }: Summary, words: Wording): Line[] {
  const plain = (text: string): Line => ({ spans: [{ text }] });
  const inWords = ({ size, replicas, cpu, memory }: Figures): string =>
    [size, `${words.replicas} ${replicas}`, `${words.cpu} ${cpu}`, `${words.memory} ${memory}`].join(' · ');
  const list = <Entry extends { name: string }>(section: Section<Entry>, rest: (entry: Entry) => string): Line[] => [
    { spans: [{ text: section.heading }], style: 'heading', startsItem: true },
    ...section.entries.map(
      (entry): Line => ({ spans: [{ text: entry.name, bold: true }, { text: rest(entry) }], style: 'bullet' }),
    ),
    ...(section.more ? [{ ...plain(section.more), style: 'bullet' as const }] : []),
  ];
  return [
    { ...plain(clusters), startsItem: true },
    plain(inWords(overall)),
    ...(groups.entries.length > 0 ? list(groups, (group) => words.colon + inWords(group)) : []),
    ...troubles.flatMap((section) => list(section, ({ place, state }) => ` (${place})${words.colon}${state}`)),
    { ...plain(words.footnote), startsItem: true },
  ];
}

function textOf(title: string, lines: Line[]): string {
  const rows = lines.map(
    ({ spans, style, startsItem }) =>
      `${startsItem ? '\n' : ''}${style === 'bullet' ? '- ' : ''}${spans.map(({ text }) => text).join('')}`,
  );
  return `${[title, ...rows].join('\n')}\n`;
}

export function editionOf(occasion: Occasion, clusters: string[], inventory: Inventory): Edition {
  const { language } = occasion;
  const words = wordings[language];
  const title = `${occasion.title} · ${occasion.day}`;
  const groups = groupsOf(inventory);
  const inMail = summaryOf(clusters, inventory, groups, words, mailRoom);
  const mail = { html: mailOf(occasion, inMail, words), text: textOf(title, linesOf(inMail, words)) };
  const lines = linesOf(summaryOf(clusters, inventory, groups, words, chatRoom), words);
  return { message: { title, language, lines, mail }, items: groups.slice(0, mostItems) };
}
