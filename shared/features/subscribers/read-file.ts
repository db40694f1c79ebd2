import { posix } from 'node:path';
import { type UnzipFileInfo, type Unzipped, unzipSync } from 'fflate';
import { messageOf, Refusal, refusal } from '../../../schemas/errors.js';
import { describeBytes, limits, truncate } from '../../../schemas/limits.js';
import { readCsv } from './read-csv.js';
import { hasPerson, joinReads, type ReadPeople, readTable } from './read-table.js';
import { readXlsx, type Sheet, workbookPath } from './read-xlsx.js';

export interface FileOptions {
  encoding?: string | undefined;
  sheet?: string | undefined;
  filename?: string | undefined;
}

const zipSignature = '504b0304';
/** Of both an .xls file and a workbook with a password. */
const compoundFileSignature = 'd0cf11e0';

/** fflate gives each entry the room that it declares, and no more. */
function unpack(bytes: Buffer): Unzipped {
  let [entries, size] = [0, 0];
  const filter = ({ name, size: packedSize, originalSize }: UnzipFileInfo): boolean => {
    const isWanted = /\.(?:xml|rels|csv)$/i.test(name) && !name.startsWith('__MACOSX/');
    if (isWanted) size += Math.max(packedSize, originalSize);
    if (++entries > limits.zipEntries) throw refusal('too-large', '', `The file holds over ${limits.zipEntries} files`);
    if (size > limits.unpackedBytes)
      throw refusal(
        'too-large',
        '',
        `The file unpacks to over ${describeBytes(limits.unpackedBytes)}; keep only the columns that are needed`,
      );
    return isWanted;
  };
  try {
    return unzipSync(bytes, { filter });
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw refusal('invalid', '', `The file cannot be unpacked (${messageOf(error)}). It is damaged, or has a password`);
  }
}

/** Never guesses between two: the other may hold those who left. */
function chooseSheet(sheets: Sheet[], wanted: string | undefined): Sheet {
  const names = (some: Sheet[]): string => truncate(some.map(({ name }) => `"${name}"`).join(', '), 500);
  if (wanted !== undefined) {
    const named = sheets.find(({ name }) => name.trim().toLowerCase() === wanted.trim().toLowerCase());
    if (named) return named;
    throw refusal('invalid', 'sheet', `must be one of ${names(sheets)}`);
  }
  const filled = sheets.filter(({ isHidden, rows }) => !isHidden && rows.some(hasPerson));
  if (filled.length > 1) throw refusal('invalid', 'sheet', `is required, because ${names(filled)} each hold addresses`);
  if (filled[0]) return filled[0];
  throw refusal('invalid', '', `No mail address was found in a visible sheet; the workbook has ${names(sheets)}`);
}

/** Mailchimp exports an audience as a ZIP file, with a CSV file for each state. */
function readArchive(files: Unzipped, encoding: string | undefined): ReadPeople {
  const tables = Object.entries(files).filter(([path]) => /\.csv$/i.test(path));
  if (tables.length === 0)
    throw refusal(
      'invalid',
      '',
      'The file is not an .xlsx workbook, and holds no CSV file. Save it as .xlsx or "CSV UTF-8"',
    );
  let [lines, cells] = [0, 0];
  const reads = tables.map(([path, content]) => {
    const rows = readCsv(Buffer.from(content), encoding);
    lines += rows.length;
    for (const row of rows) cells += row.cells.length;
    if (lines > limits.csvLines || cells > limits.csvCells)
      throw refusal('too-large', '', `The files have over ${limits.csvLines} lines or ${limits.csvCells} cells`);
    const name = truncate(posix.basename(path), 100);
    const read = readTable(rows, name);
    return { ...read, rejected: read.rejected.map(({ line, reason }) => ({ line, reason: `in ${name}, ${reason}` })) };
  });
  return joinReads(reads);
}

/** Reads a CSV file, an .xlsx workbook or a ZIP file of CSV files. The content tells which it is. */
export async function readSubscriberFile(
  bytes: Buffer,
  { encoding, sheet, filename }: FileOptions = {},
): Promise<ReadPeople> {
  const signature = bytes.toString('hex', 0, 4);
  if (signature === compoundFileSignature) {
    const why = bytes.includes('EncryptedPackage', 0, 'utf16le')
      ? 'The workbook is encrypted. Save a copy with no password'
      : 'The file is in the old .xls format. Save it as .xlsx or "CSV UTF-8"';
    throw refusal('invalid', '', why);
  }
  if (signature !== zipSignature) return readTable(readCsv(bytes, encoding), filename);
  const files = unpack(bytes);
  if (!files[workbookPath]) return readArchive(files, encoding);
  const { name, rows } = chooseSheet(await readXlsx(files), sheet);
  return { ...readTable(rows, name, filename), sheet: name };
}
