import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { readSubscriberFile } from '../../../../shared/features/subscribers/read-file.js';
import { rowOf, workbookOf, zipOf } from '../../../support/workbook.js';

// Written by XlsxWriter. Beside the readers it has a sheet of notes, a hidden sheet and a chart.
const readers = readFileSync(new URL('../../../fixtures/subscribers/readers.xlsx', import.meta.url));
const ana = rowOf({ A1: 'ana@example.com' });

it('reads the rich text, links, booleans and dates of the one visible sheet that has addresses', async () => {
  expect(await readSubscriberFile(readers)).toEqual({
    sheet: 'Readers',
    columns: { email: ['邮箱'], name: ['员工姓名'], optOut: ['Subscribed', '退订日期'] },
    people: [
      { address: 'ana@example.com', name: 'Ana Silva' },
      { address: 'bo@example.com', name: '李波' },
      { address: 'cy@example.com', name: 'Cy', hasOptedOut: true },
      { address: 'di@example.com', name: 'Di', hasOptedOut: true },
    ],
    rejected: [{ line: 9, reason: '"ed.example.com" is not a mail address' }],
  });
});

it('asks which of two sheets is meant, and takes one named for those who left as opt-outs', async () => {
  const workbook = workbookOf({ Readers: ana, 退订名单: ana });
  const from = async (sheet?: string) => (await readSubscriberFile(workbook, { sheet })).people;
  await expect(from()).rejects.toThrow('sheet: is required, because "Readers", "退订名单" each hold addresses');
  await expect(from('Reader')).rejects.toThrow('must be one of "Readers", "退订名单"');
  expect(await from('readers')).toEqual([{ address: 'ana@example.com', name: '' }]);
  expect(await from('退订名单')).toMatchObject([{ hasOptedOut: true }]);
});

it("reads all the files of Mailchimp's ZIP file", async () => {
  const archive = zipOf({
    'subscribed_members_export_1a.csv': 'Email Address,First Name\nana@example.com,Ana\noops,',
    'cleaned_members_export_1a.csv': 'Email Address,CLEAN_TIME\nbo@example.com,',
    '__MACOSX/._cleaned_members_export_1a.csv': '\0',
  });
  expect(await readSubscriberFile(archive)).toMatchObject({
    people: [{ name: 'Ana' }, { address: 'bo@example.com', hasOptedOut: true }],
    rejected: [{ line: 3, reason: 'in subscribed_members_export_1a.csv, "oops" is not a mail address' }],
  });
});

const compoundFile = (stream: string) =>
  Buffer.concat([Buffer.from('d0cf11e0a1b11ae1', 'hex'), Buffer.from(stream, 'utf16le')]);

it.each([
  ['in the old .xls format', compoundFile('Workbook')],
  ['is encrypted', compoundFile('EncryptedPackage')],
  ['is damaged', readers.subarray(0, 3000)],
  ['not an .xlsx workbook', zipOf({ 'content.xml': '<document/>' })],
  ['cannot be read', workbookOf({ Readers: '<row><c r="A1" t="s"><v>7</v></c></row>' })],
  ['No mail address was found in a visible sheet', workbookOf({ Readers: '' })],
  ['over 100000 rows', workbookOf({ Readers: rowOf({ A100001: 'a' }) })],
  ['over 5000000 cells', workbookOf({ Readers: rowOf({ XFD400: 'a' }) })],
  ['over 5000000 cells', workbookOf({ Readers: `${ana}<row r="1e9"/>` })],
])('refuses a file with the words "%s"', (words, bytes) => expect(readSubscriberFile(bytes)).rejects.toThrow(words));
