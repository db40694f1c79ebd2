import type { ImportResult } from '../../../schemas/subscriber.js';
import { addressColumns, addressIn, isAddressHeading, personIn } from './addresses.js';
import { labelOf, type Row, rowsSampled, type Section } from './columns.js';
import { nameIn, nameSources } from './names.js';
import { kindOfHeading, namesOptOuts, optOutColumns } from './opt-outs.js';
import type { Person } from './subscribers.js';

export interface ReadPeople extends Pick<ImportResult, 'columns' | 'sheet' | 'rejected'> {
  people: Person[];
}

export function hasPerson({ cells }: Row): boolean {
  return cells.some(personIn);
}

/** Whether the row has a heading for addresses, with an address under it in one of `below`. */
function heads(row: Row, below: Row[]): boolean {
  const hasAddress = (column: number): boolean => below.some(({ cells }) => personIn(cells[column]));
  return !hasPerson(row) && row.cells.some((cell, column) => isAddressHeading(cell) && hasAddress(column));
}

/** The last heading above the first address, or, since a title may hold an address too, the first that has one under it. */
function headerOf(top: Row[]): Row | undefined {
  const firstPerson = top.findIndex(hasPerson);
  const above = firstPerson < 0 ? top : top.slice(0, firstPerson);
  const isHeader = (row: Row, index: number): boolean => heads(row, top.slice(index + 1));
  return above.findLast(isHeader) ?? above.find(({ cells }) => cells.some(isAddressHeading)) ?? top.find(isHeader);
}

/** With no known heading for addresses, the row above the first one is a header unless it reads as a title. */
function withUnknownHeader(rows: Row[]): Section {
  const start = rows.findIndex(({ cells }) => cells.some((cell) => /[@＠]/.test(cell)));
  const { cells = [] } = rows[start - 1] ?? {};
  const isHeader = cells.filter((cell) => cell.trim()).length > 1 || cells.some(kindOfHeading);
  return { headings: isHeader ? cells : [], rows: rows.slice(Math.max(start, 0)) };
}

/** Exports that were joined into one file each keep their own header. */
function sectionsUnder(header: Row, rows: Row[]): Section[] {
  let section: Section = { headings: header.cells, rows: [] };
  const sections = new Map([[String(header.cells), section]]);
  for (const [index, row] of rows.entries()) {
    const known = hasPerson(row) ? undefined : sections.get(String(row.cells));
    if (known) section = known;
    else if (heads(row, rows.slice(index + 1, index + 2))) {
      section = { headings: row.cells, rows: [] };
      sections.set(String(row.cells), section);
    } else section.rows.push(row);
  }
  return [...sections.values()];
}

function readSection(section: Section, haveAllLeft: boolean): ReadPeople {
  const { headings, rows } = section;
  const addresses = addressColumns(section);
  const optOuts = optOutColumns(section);
  const names = nameSources(section, addresses, optOuts.columns);
  const used = { email: new Set<number>(), name: new Set<number>() };
  const { people, rejected }: Pick<ReadPeople, 'people' | 'rejected'> = { people: [], rejected: [] };
  for (const row of rows) {
    const mailbox = addressIn(row, addresses, headings);
    const hasOptedOut = haveAllLeft || optOuts.read(row);
    if (typeof mailbox === 'string') rejected.push({ line: row.line, reason: mailbox });
    else if (typeof hasOptedOut === 'string') rejected.push({ line: row.line, reason: hasOptedOut });
    else {
      const { name, columns } = nameIn(row, [...names, [mailbox.column]]) ?? { name: '', columns: [] };
      people.push({ address: mailbox.address, name, ...(hasOptedOut && { hasOptedOut }) });
      used.email.add(mailbox.column);
      for (const column of columns) used.name.add(column);
    }
  }
  const labels = (columns: Iterable<number>): string[] =>
    [...columns].sort((one, other) => one - other).map((column) => labelOf(headings, column));
  return {
    people,
    rejected,
    columns: { email: labels(used.email), name: labels(used.name), optOut: labels(optOuts.columns) },
  };
}

export function joinReads(reads: ReadPeople[]): ReadPeople {
  const labels = (role: keyof ReadPeople['columns']): string[] => [
    ...new Set(reads.flatMap(({ columns }) => columns[role])),
  ];
  return {
    people: reads.flatMap(({ people }) => people),
    rejected: reads.flatMap(({ rejected }) => rejected),
    columns: { email: labels('email'), name: labels('name'), optOut: labels('optOut') },
  };
}

/** Finds the people in the rows of a file or a sheet. `sources` are the names of these. */
export function readTable(rows: Row[], ...sources: (string | undefined)[]): ReadPeople {
  const header = headerOf(rows.slice(0, rowsSampled));
  const start = header ? rows.indexOf(header) : 0;
  const sections = header ? sectionsUnder(header, rows.slice(start + 1)) : [withUnknownHeader(rows)];
  const optOutName = sources.find((source) => source && namesOptOuts(source));
  const read = joinReads(sections.map((section) => readSection(section, optOutName !== undefined)));
  if (optOutName) read.columns.optOut.push(optOutName);
  const titles = rows
    .slice(0, start)
    .filter(hasPerson)
    .map(({ line }) => ({ line, reason: 'it is above the header, so its address is read as part of a title' }));
  return { ...read, rejected: [...titles, ...read.rejected].sort((one, other) => one.line - other.line) };
}
