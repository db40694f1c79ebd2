import type { Line } from '../../../../schemas/delivery.js';
import type { Edition, EditionInfo } from '../../reports/edition.js';
import { type Wording, wordings } from '../../reports/snapshot-wording.js';
import { mailOf } from './mail.js';
import type { Inventory } from './rows.js';
import { type Figures, type ListLimits, type Section, type Summary, summaryOf } from './summary.js';
import { groupsOf } from './totals.js';

// Gmail clips a mail at about 100 KB, and a chat message is read at a glance.
const mailLimits: ListLimits = { groups: 50, problems: 10 };
const chatLimits: ListLimits = { groups: 10, problems: 5 };
// Keeps an edition within `limits.reportBytes`, whatever the labels.
const mostItems = 4000;

function linesOf({ clusters, overall, groups, problems }: Summary, words: Wording): Line[] {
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
    ...problems.flatMap((section) => list(section, ({ location, state }) => ` (${location})${words.colon}${state}`)),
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

export function editionOf(info: EditionInfo, clusters: string[], inventory: Inventory): Edition {
  const { language } = info;
  const words = wordings[language];
  const title = `${info.title} · ${info.day}`;
  const groups = groupsOf(inventory);
  const inMail = summaryOf(clusters, inventory, groups, words, mailLimits);
  const mailLines = linesOf(inMail, words);
  const mail = { html: mailOf(info, inMail, words), text: textOf(title, mailLines) };
  const lines = linesOf(summaryOf(clusters, inventory, groups, words, chatLimits), words);
  return { message: { title, language, lines, mail, mailLines }, items: groups.slice(0, mostItems) };
}
