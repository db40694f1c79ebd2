import { describe, expect, it } from 'vitest';
import { readCsv } from '../../../../shared/features/subscribers/read-csv.js';
import { readTable } from '../../../../shared/features/subscribers/read-table.js';

const peopleOf = (bytes: Buffer, charset?: string) => readTable(readCsv(bytes, charset));

describe('a list of subscribers', () => {
  const people = [
    { address: 'ana@example.com', name: 'Lee, Ana' },
    { address: 'bo@example.com', name: '李波' },
  ];

  it.each([
    'email,name\nana@example.com,"Lee, Ana"\nbo@example.com,李波',
    '\uFEFFName;E-Mail\r\nLee, Ana; ANA@Example.com \r\n;\r\n\r\n李波;bo@example.com\r\n',
    'sep=;\nemail;name\rana@example.com;Lee, Ana\rbo@example.com;李波',
    'Readers of 2027\n\n姓名\t邮箱\nLee, Ana\tmailto:ana@example.com\n李波\tbo＠example.com\u200b',
    'Exported by it@example.com,,\nname,backup,email\n"Lee, Ana",a@example.org,ana@example.com\n李波,,bo@example.com',
    'email,name,note\nana@example.com,"Lee, Ana","""VIP"" reader\nalso ana@example.org"\nbo@example.com,李波',
    'Kontakt,Name\nana@example.com,"Lee, Ana"\nbo@example.com,李波',
    '"Lee, Ana <ana@example.com>"\n李波 <bo@example.com>',
  ])('is read from %j', (text) => {
    expect(peopleOf(Buffer.from(text))).toMatchObject({ people, rejected: [] });
    expect(peopleOf(Buffer.from(`\uFEFF${text.replace('\uFEFF', '')}`, 'utf16le')).people).toEqual(people);
  });

  it('has its bad rows named by line', () => {
    const text =
      'email,name\n\nana@example.com,"two\nlines"\nana.example.com,\n,Bo\nbo@example,\n"a@example.com, b@example.com",';
    expect(peopleOf(Buffer.from(text)).rejected).toEqual([
      { line: 5, reason: '"ana.example.com" is not a mail address' },
      { line: 6, reason: 'it has no address' },
      { line: 7, reason: '"bo@example" is not a mail address' },
      { line: 8, reason: '"a@example.com, b@example.com" is not a mail address' },
    ]);
  });

  it.each(['Exported by,admin@example.com', 'Owner,,admin@example.com'])('does not take in the title %s', (title) => {
    expect(
      peopleOf(Buffer.from(`${title}\n\nname,email\n"Lee, Ana",ana@example.com\n李波,bo@example.com`)),
    ).toMatchObject({
      people,
      rejected: [{ line: 1, reason: expect.stringContaining('above the header') }],
    });
  });

  it.each(['; ', '，', ' / ', ' '])('takes no address before %j for the name of another', (gap) => {
    const text = `email\n"ana@example.com${gap}Bo <bo@example.com>"\n"cy@example.com <cy@example.com>"\n"Di@Acme, Inc <di@example.com>"`;
    expect(peopleOf(Buffer.from(text))).toMatchObject({
      people: [{ address: 'cy@example.com' }, { address: 'di@example.com' }],
      rejected: [{ line: 2 }],
    });
  });

  it('finds its header above a first row that has no address', () => {
    const text = 'Owner,boss@example.com\nname,email\nAna,\n李波,bo@example.com';
    expect(peopleOf(Buffer.from(text))).toMatchObject({
      people: [people[1]],
      rejected: [{ line: 1 }, { line: 3 }],
    });
  });

  it('in another encoding is read when that is named, and else refused', () => {
    const gbk = Buffer.concat([Buffer.from('email,name\nbo@example.com,'), Buffer.from('c0eeb2a8', 'hex')]);
    expect(peopleOf(gbk, 'gbk').people).toEqual([people[1]]);
    expect(() => peopleOf(gbk)).toThrow('Save it as "CSV UTF-8"');
  });

  it.each([
    ['', 'No mail address'],
    ['a@example.com,b@example.com', 'Columns 1 and 2'],
    ['email\na@example.com\n"b@example.com\nc@example.com', 'Line 3 cannot be read as CSV: a quote is never closed'],
    [
      'name,email\n"Ana,a@example.com\nBo,b@example.com\n"Cy",c@example.com',
      'Line 2 cannot be read as CSV: a quote is',
    ],
  ])('is refused for %j', (text, message) => expect(() => peopleOf(Buffer.from(text))).toThrow(message));
});
