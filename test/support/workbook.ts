import { strToU8, zipSync } from 'fflate';

export function zipOf(files: Record<string, string>): Buffer {
  const entries = Object.entries(files).map(([path, text]) => [path, strToU8(text)]);
  return Buffer.from(zipSync(Object.fromEntries(entries), { level: 1 }));
}

/** The XML of a row that has text in the cells named, such as `{ A1: 'email' }`. */
export function rowOf(cells: Record<string, string>): string {
  const xml = Object.entries(cells).map(([at, text]) => `<c r="${at}" t="inlineStr"><is><t>${text}</t></is></c>`);
  return `<row>${xml.join('')}</row>`;
}

/** The least that is an .xlsx file, from the XML of each sheet's rows. */
export function workbookOf(sheets: Record<string, string>, others: Record<string, string> = {}): Buffer {
  const names = Object.keys(sheets);
  const type = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet';
  const declared = names.map((name, id) => `<sheet name="${name}" r:id="r${id}"/>`);
  const targets = names.map((_, id) => `<Relationship Id="r${id}" Type="${type}" Target="worksheets/${id}.xml"/>`);
  const parts = names.map((name, id) => [
    `xl/worksheets/${id}.xml`,
    `<worksheet><sheetData>${sheets[name]}</sheetData></worksheet>`,
  ]);
  return zipOf({
    'xl/workbook.xml': `<workbook><sheets>${declared.join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${targets.join('')}</Relationships>`,
    ...Object.fromEntries(parts),
    ...others,
  });
}
