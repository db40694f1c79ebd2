import { posix } from 'node:path';
import { strFromU8, type Unzipped, zipSync } from 'fflate';
import { Parser } from 'htmlparser2';
import readXlsxFile from 'read-excel-file/universal';
import { messageOf, refusal } from '../../../schemas/errors.js';
import { limits, truncate } from '../../../schemas/limits.js';
import { personIn } from './addresses.js';
import type { Row } from './columns.js';

export interface Sheet {
  name: string;
  isHidden: boolean;
  rows: Row[];
}

interface CellPosition {
  line: number;
  column: number;
}

/** What the library does not tell of a sheet, or tells too late. */
interface Outline {
  lines: number;
  cells: number;
  links: (CellPosition & { target: string })[];
}

type Attributes = Record<string, string | undefined>;

export const workbookPath = 'xl/workbook.xml';

function damaged(why: string): Error {
  return refusal(
    'invalid',
    '',
    `The workbook cannot be read (${truncate(why, 200)}). Save it again, as .xlsx or "CSV UTF-8"`,
  );
}

/** Gives tags and attributes without their namespace prefixes. */
function scan(
  part: Uint8Array | undefined,
  onTag: (tag: string, attributes: Attributes) => void,
  ontext?: (text: string) => void,
): void {
  const local = (name: string): string => name.slice(name.indexOf(':') + 1);
  const onopentag = (tag: string, attributes: Attributes): void => {
    for (const name in attributes) if (name.includes(':')) attributes[local(name)] = attributes[name];
    onTag(local(tag), attributes);
  };
  new Parser({ onopentag, ontext }, { xmlMode: true }).end(part && strFromU8(part));
}

/** What a part refers to, by id. */
function targetsOf(files: Unzipped, path: string): Map<string | undefined, string> {
  const targets = new Map<string | undefined, string>();
  scan(files[`${posix.dirname(path)}/_rels/${posix.basename(path)}.rels`], (_tag, { Id, Target }) => {
    if (Target) targets.set(Id, Target);
  });
  return targets;
}

function positionOf(reference = ''): CellPosition {
  const [, letters, digits] = /^([A-Z]{1,3})(\d{1,7})(?::[A-Z]+\d+)?$/.exec(reference) ?? [];
  if (!letters) throw damaged(`"${reference}" names no cell`);
  const number = [...letters].reduce((total, letter) => total * 26 + letter.charCodeAt(0) - 64, 0);
  return { line: Number(digits), column: number - 1 };
}

function outlineOf(files: Unzipped, path: string): Outline {
  const targets = targetsOf(files, path);
  const links: Outline['links'] = [];
  let [lines, width, lastRow, formula] = [0, 0, 0, ''];
  let cell: CellPosition = { line: 0, column: 0 };
  let isInFormula = false;
  const onTag = (tag: string, { r, ref, id }: Attributes): void => {
    const target = isInFormula ? /HYPERLINK\("(mailto:[^"]*)"/i.exec(formula)?.[1] : undefined;
    if (target) links.push({ ...cell, target });
    [isInFormula, formula] = [tag === 'f', ''];
    if (tag === 'row') lastRow = Math.max(lastRow + 1, Number(r) || 0);
    else if (tag === 'c') cell = positionOf(r);
    else if (tag === 'v' || tag === 'is')
      [lines, width] = [Math.max(lines, lastRow, cell.line), Math.max(width, cell.column + 1)];
    else if (tag === 'hyperlink' && /^mailto:/i.test(targets.get(id) ?? ''))
      links.push({ ...positionOf(ref), target: targets.get(id) ?? '' });
  };
  scan(files[path], onTag, (text) => {
    if (isInFormula) formula += text;
  });
  // The library fills the whole rectangle, however few of its cells are used, and keeps rows that have only a style.
  return { lines, cells: Math.max(lines * width, lastRow, cell.line), links };
}

/** A link gives the address only where the text gives none: a link often stays as it was when its text is corrected. */
function followLinks(rows: Row[], links: Outline['links']): void {
  for (const { line, column, target } of links) {
    const cells = rows[line - 1]?.cells;
    const address = personIn(target.replace(/\?.*/, '').replace(/%40/, '@'))?.address;
    if (!cells || !address || column >= cells.length || cells.some((cell) => cell.includes('@'))) continue;
    cells[column] = `${cells[column]?.replace(/[<>\p{Cc}]/gu, ' ')} <${address}>`;
  }
}

function textOf(value: unknown): string {
  return value instanceof Date ? (value.toJSON() ?? '') : String(value ?? '');
}

/** The sheets of an unpacked workbook, each with its rows that are not empty. */
export async function readXlsx(files: Unzipped): Promise<Sheet[]> {
  const outlines = new Map(Object.keys(files).map((path) => [path, outlineOf(files, path)]));
  const total = (measure: 'lines' | 'cells'): number =>
    [...outlines.values()].reduce((sum, outline) => sum + outline[measure], 0);
  if (total('lines') > limits.csvLines) throw refusal('too-large', '', `The workbook has over ${limits.csvLines} rows`);
  if (total('cells') > limits.csvCells)
    throw refusal(
      'too-large',
      '',
      `The workbook has over ${limits.csvCells} cells; keep only the columns that are needed`,
    );

  const targets = targetsOf(files, workbookPath);
  const declared = new Map<string | undefined, { isHidden: boolean; path: string }>();
  scan(files[workbookPath], (tag, { name, state = 'visible', id }) => {
    const path = posix.resolve('/xl', targets.get(id) ?? '').slice(1);
    if (tag === 'sheet') declared.set(name, { isHidden: state !== 'visible', path });
  });
  // Packed again, so that the library reads only what was measured.
  const sheets = await readXlsxFile(zipSync(files, { level: 0 }).buffer as ArrayBuffer).catch((error: unknown) => {
    throw damaged(messageOf(error));
  });
  // A sheet that holds only a chart has no data.
  return sheets.map(({ sheet: name, data = [] }) => {
    const { isHidden = false, path = '' } = declared.get(name) ?? {};
    const rows = data.map((values, index) => ({ line: index + 1, cells: values.map(textOf) }));
    followLinks(rows, outlines.get(path)?.links ?? []);
    return { name, isHidden, rows: rows.filter(({ cells }) => cells.some(Boolean)) };
  });
}
