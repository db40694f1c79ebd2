import { describe, expect, it } from 'vitest';
import { channelSchema, rateWindows } from '../../../schemas/channel.js';
import { parse } from '../../../schemas/fields.js';
import { readSubscriberCsv } from '../../../shared/subscribers/read-csv.js';

const secret = (name: string) => `\${secret:${name}}`;

describe('a channel', () => {
  it.each([
    { type: 'DingTalk', url: `https://robot.example/send?access_token=${secret('T')}`, secret: secret('S') },
    { type: 'slack', url: `https://slack.example/services/${secret('T')}` },
    { type: 'mail', url: `smtps://ana%40example.com:${secret('P')}@mail.example:465`, from: 'a@example.com' },
    { type: 'mail', url: 'smtp://localhost:1025', from: 'A <a@example.com>', to: 'b@example.com' },
    { type: 'webhook', url: 'https://hooks.example:8443/in?team=1' },
    { type: 'file' },
  ])('may be %o', (channel) => expect(parse(channelSchema, { name: 'c', ...channel }).name).toBe('c'));

  it.each([
    [{ type: 'dingtalk', url: 'https://robot.example/send?access_token=hush' }, 'url: holds a credential'],
    [{ type: 'wecom', url: `https://${secret('H')}/send?key=hush` }, 'url: holds a credential'],
    [{ type: 'feishu', url: 'https://bot.example/hook/hush' }, 'url: holds a credential'],
    [{ type: 'slack', url: 'https://slack.example/services/T/B/hush' }, 'url: holds a credential'],
    [{ type: 'mail', url: 'smtp://ana:hush@mail.example', from: 'a@example.com' }, 'url: holds a credential'],
    [{ type: 'dingtalk', url: secret('U'), secret: 'SEChush' }, 'secret: would be stored'],
    [{ type: 'mail', url: 'https://mail.example' }, /url: must start with smtp.*from: is required/],
    [{ type: 'slack', url: secret('U'), keyword: 'x' }, 'keyword: is only for'],
    [{ type: 'file', url: '../out' }, 'inside the data folder'],
    [{ type: 'file', url: '/etc' }, 'inside the data folder'],
    [{ type: 'file', rate: 20 }, 'rate: must be like 20/m'],
    [{ type: 'file', rate: '20/ms' }, 'rate: must be like 20/m'],
  ])('may not be %o', (channel, message) => {
    const check = () => parse(channelSchema, { name: 'c', ...channel });
    expect(check).toThrow(message);
    expect(check).not.toThrow('hush');
  });

  it.each(['20/m', '20/min', '20 per minute', '20/60s', ' 20 / 1 MINUTE'])('reads the rate %s', (rate) => {
    expect(rateWindows(rate)).toEqual([{ limit: 20, length: 60_000 }]);
  });
});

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
    expect(readSubscriberCsv(Buffer.from(text))).toEqual({ people, rejected: [] });
    expect(readSubscriberCsv(Buffer.from(`\uFEFF${text.replace('\uFEFF', '')}`, 'utf16le')).people).toEqual(people);
  });

  it('has its bad rows named by line', () => {
    const text =
      'email,name\n\nana@example.com,"two\nlines"\nana.example.com,\n,Bo\nbo@example,\n"a@example.com, b@example.com",';
    expect(readSubscriberCsv(Buffer.from(text)).rejected).toEqual([
      { line: 5, reason: '"ana.example.com" is not a mail address' },
      { line: 6, reason: 'it has no address' },
      { line: 7, reason: '"bo@example" is not a mail address' },
      { line: 8, reason: '"a@example.com, b@example.com" is not a mail address' },
    ]);
  });

  it.each(['Exported by,admin@example.com', 'Owner,,admin@example.com'])('does not take in the title %s', (title) => {
    expect(
      readSubscriberCsv(Buffer.from(`${title}\n\nname,email\n"Lee, Ana",ana@example.com\n李波,bo@example.com`)),
    ).toEqual({
      people,
      rejected: [{ line: 1, reason: expect.stringContaining('above the header') }],
    });
  });

  it.each(['; ', '，', ' / ', ' '])('takes no address before %j for the name of another', (gap) => {
    const text = `email\n"ana@example.com${gap}Bo <bo@example.com>"\n"cy@example.com <cy@example.com>"\n"Di@Acme, Inc <di@example.com>"`;
    expect(readSubscriberCsv(Buffer.from(text))).toMatchObject({
      people: [{ address: 'cy@example.com' }, { address: 'di@example.com' }],
      rejected: [{ line: 2 }],
    });
  });

  it('finds its header above a first row that has no address', () => {
    const text = 'Owner,boss@example.com\nname,email\nAna,\n李波,bo@example.com';
    expect(readSubscriberCsv(Buffer.from(text))).toMatchObject({
      people: [people[1]],
      rejected: [{ line: 1 }, { line: 3 }],
    });
  });

  it('in another encoding is read when that is named, and else refused', () => {
    const gbk = Buffer.concat([Buffer.from('email,name\nbo@example.com,'), Buffer.from('c0eeb2a8', 'hex')]);
    expect(readSubscriberCsv(gbk, 'gbk').people).toEqual([people[1]]);
    expect(() => readSubscriberCsv(gbk)).toThrow('Save it as "CSV UTF-8"');
  });

  it.each([
    ['', 'No mail address'],
    ['a@example.com,b@example.com', 'Columns 1 and 2'],
    ['email\na@example.com\n"b@example.com\nc@example.com', 'Line 3 cannot be read as CSV: a quote is never closed'],
    [
      'name,email\n"Ana,a@example.com\nBo,b@example.com\n"Cy",c@example.com',
      'Line 2 cannot be read as CSV: a quote is',
    ],
  ])('is refused for %j', (text, message) => expect(() => readSubscriberCsv(Buffer.from(text))).toThrow(message));
});
