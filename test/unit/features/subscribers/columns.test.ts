import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { readCsv } from '../../../../shared/features/subscribers/read-csv.js';
import { readSubscriberJson } from '../../../../shared/features/subscribers/read-json.js';
import { readTable } from '../../../../shared/features/subscribers/read-table.js';

const read = (text: string, source?: string) => readTable(readCsv(Buffer.from(text)), source);
const fixture = (name: string) =>
  readFileSync(new URL(`../../../fixtures/subscribers/${name}`, import.meta.url), 'utf8');
const optOuts = (text: string, source?: string) => read(text, source).people.map((each) => each.hasOptedOut ?? false);

describe('addresses and names', () => {
  const [ana, bo] = ['ana@example.com', 'bo@example.com'];

  it.each([
    ['google-two-addresses.csv', { email: ['E-mail 1 - Value'], name: ['First Name', 'Last Name'], optOut: [] }],
    ['primary-address-column.csv', { email: ['Primary Email'], name: ['Display Name'], optOut: [] }],
  ])('are read from %s', (name, columns) => {
    const people = [
      { address: ana, name: 'Ana Silva' },
      { address: bo, name: 'Bo Lind' },
    ];
    expect(read(fixture(name))).toEqual({ people, columns, rejected: [] });
  });

  it.each(
    Object.entries({
      'old Google': `Name,Given Name,Family Name,E-mail 1 - Type,E-mail 1 - Value,E-mail 2 - Value\nAna Silva,Ana,Silva,*,${ana},a@example.org\n,波,李,,,${bo}`,
      'Chinese Thunderbird': `名字,姓氏,显示姓名,昵称,主要电子邮件,备用电子邮件\nAna,Silva,${ana},A,${ana},a@example.org\n波,李,,,${bo},`,
      Outlook: `Title,First Name,Last Name,Manager's Name,E-mail Address,E-mail Type,E-mail Display Name,E-mail 2 Address
Dr,,,Cy,/o=ExchangeLabs/ou=Group/cn=Recipients/cn=1,EX,Ana Silva (${ana}),a@example.org\n,波,李,Cy,/O=ACME/CN=BO,EX,李波,${bo}`,
      'Chinese Outlook': `名,中间名,姓,商务地址 - 邮箱,电子邮件地址,电子邮件显示名称,电子邮件 2 地址,经理姓名\nAna,,Silva,12,${ana},,,Cy\n波,,李,,${bo},李波 (${bo}),,Cy`,
      Mailchimp: `Email Address,First Name,Last Name,OPTIN_TIME,OPTIN_IP,CONFIRM_TIME,TAGS\n${ana},Ana,Silva,,,2026-01-01 08:00:00,\n${bo},波,李,2026-01-01,10.0.0.1,,`,
      员工姓名: `工号,员工姓名,部门,企业邮箱,主管邮箱\n1,Ana Silva,销售,${ana},cy@example.com\n2,李波,研发,${bo},cy@example.com`,
      教师姓名: `主管姓名,教师姓名,邮箱\nCy,Ana Silva,${ana}\nCy,李波,${bo}`,
      联系人: `公司名称,联系人,联系邮箱\nAcme,Ana Silva,${ana}\nAcme,李波,${bo}`,
      'two languages': `*姓名 Name,邮箱/Email（必填）\nAna Silva,${ana}\n李波,${bo}`,
      'name and surname': `Name,Surname,Mail,Email address\nAna,Silva,1 High St,${ana}\n波,李,,${bo}`,
      'no header': `Ana Silva,${ana}\n李波,${bo}`,
      'no header, under a title': `Readers\n1,${ana},Sales,Ana Silva\n2,${bo},Sales,李波`,
      'no header, with departments': `市场部，Ana Silva，${ana}\n研发部，李波，${bo}`,
      'a header in another language': `Nom;Courriel\nAna Silva;${ana}\n李波;${bo}`,
    }),
  )('are read from %s', (_kind, text) => {
    expect(read(text)).toMatchObject({ rejected: [] });
    expect(read(text).people).toEqual([
      { address: ana, name: 'Ana Silva' },
      { address: bo, name: '李波' },
    ]);
  });

  it.each([
    [`Ana,Silva,${ana}\nBo,Lind,${bo}`, ['Ana Silva', 'Bo Lind'], ['column 1', 'column 2']],
    [`Ana 🌷,${ana}\nBo,${bo}`, ['Ana 🌷', 'Bo'], ['column 1']],
    [`王,小安,${ana}\n李,波,${bo}`, ['王小安', '李波'], ['column 1', 'column 2']],
    [`${ana},active\n${bo},active`, ['', ''], []],
    [`email,Subscriber\n${ana},yes\n${bo},no`, ['', ''], []],
    [`email,company\n${ana},Acme\n${bo},Initech`, ['', ''], []],
  ])('of %j are %j', (text, names, columns) => {
    expect(read(text)).toMatchObject({ people: names.map((name) => ({ name })), columns: { name: columns } });
  });

  it('are reported where there is only an Exchange address, or the first is mistyped', () => {
    expect(read(`E-mail Address,E-mail 2 Address\n/o=Acme/cn=ana,\nbo@example,${bo}`)).toMatchObject({
      people: [],
      rejected: [{ line: 2, reason: expect.stringContaining('Exchange') }, { line: 3 }],
    });
  });
});

describe('an opt-out', () => {
  const under = (heading: string, ...values: string[]) =>
    [`email,${heading}`, ...values.map((value, index) => `${index}@example.com,"${value}"`)].join('\n');

  it('is read from opted-out-rows.csv', () => {
    expect(read(fixture('opted-out-rows.csv'))).toEqual({
      people: [
        { address: 'ana@example.com', name: 'Ana' },
        { address: 'bo@example.com', name: 'Bo', hasOptedOut: true },
      ],
      columns: { email: ['email'], name: ['name'], optOut: ['subscribed_to_emails'] },
      rejected: [],
    });
  });

  it.each([
    ['Subscribed?', 'Yes', 'No'],
    ['Accepts Email Marketing', 'TRUE', 'FALSE'],
    ['opt_in', '1', '0'],
    ['Subscribed to weekly digest', 'yes', 'no'],
    ['Newsletter subscriber', 'yes', 'no'],
    ['Subscriber', 'yes', 'no'],
    ['Marketing emails', 'true', 'false'],
    ['Type', 'subscribed', 'cleaned'],
    ['Marketing contact status', 'active', 'inactive'],
    ['Labels', '* myContacts', 'Unsubscribed ::: * myContacts'],
    ['left_at', '', '2026-01-02'],
    ['isActive', 't', 'f'],
    ['是否订阅', '是', '否'],
    ['接收邮件', '√', '×'],
    ['Unsubscribed', 'false', 'true'],
    ['HasOptedOutOfEmail', '0', '1'],
    ['Do not email', '', 'x'],
    ['Unsubscribed from all email', '', 'true'],
    ['email_disabled', 'false', 'true'],
    ['EMAIL_BLACKLISTED', 'No', 'Yes'],
    ['是否退订', '否', '是'],
    ['Status', 'Subscribed', 'Unsubscribed'],
    ['Status', '', 'cleaned'],
    ['state', 'active', 'cancelled'],
    ['Email Marketing Consent', 'SUBSCRIBED', 'NEVER_SUBSCRIBED'],
    ['订阅状态', '已订阅', '已退订'],
    ['状态', '正常', '退信'],
    ['unsubscribed_at', 'NULL', '2026-01-02T00:00:00Z'],
    ['unsubscribed_at', '0000-00-00 00:00:00', '1767312000'],
    ['Opt-out date', '', 'Jan 2, 2026'],
    ['UNSUB_TIME', '', '2/1/26 9:00'],
    ['退订时间', '-', '2026年1月2日'],
    ['Unsubscribe reason', '', 'Too many mails'],
    ['Stage', 'lead', 'Bounced'],
    ['备注', '新同事', '已退订'],
  ])('under %s is not %j but %j', (heading, stays, leaves) => {
    expect(optOuts(under(heading, stays, leaves))).toEqual([false, true]);
  });

  it.each([
    ['SMS opt out', 'true'],
    ['SMS status', 'unsubscribed'],
    ['unsubscribe_url', 'https://example.com/1'],
    ['State', 'ON'],
    ['Double opt-in', 'false'],
    ['Private', 'False'],
    ['Marital status', 'single'],
    ['active_subscription', 'false'],
    ['subscribed_at', ''],
    ['Subscribed', ''],
  ])('is not %s: %j', (heading, value) => expect(optOuts(under(heading, value))).toEqual([false]));

  it.each([
    ['Subscribed', 'yes', 'maybe'],
    ['Subscribed', 'yes', ''],
    ['Subscribed', 'yes', 'x'],
    ['Opt out', 'no', 'asked by phone'],
    ['Opt out', 'no', 'confirmed'],
    ['Status', 'active', 'pending'],
    ['状态', '正常', '1'],
  ])('under %s, beside %j, cannot be told from %j', (heading, clear, unclear) => {
    expect(read(under(heading, clear, unclear))).toMatchObject({
      people: [{ address: '0@example.com' }],
      rejected: [{ line: 3, reason: expect.stringContaining(`under "${heading}" does not say`) }],
    });
  });

  it('is read with no header', () => {
    expect(optOuts('a@example.com,Ana,subscribed\nb@example.com,Bo,unsubscribed')).toEqual([false, true]);
    expect(optOuts('a@example.com,Ana,active\nb@example.com,Bo,inactive')).toEqual([false, true]);
  });

  it('is not a postal state', () => expect(optOuts(under('State', 'OK', 'CA'))).toEqual([false, false]));

  it.each([under('Exclude from newsletter', 'no', 'yes'), 'a@example.com,Ana,true\nb@example.com,Bo,false'])(
    'cannot be told from a yes that may mean either, in %j',
    (text) => {
      const reason = expect.stringContaining('does not say');
      expect(read(text)).toMatchObject({ people: [], rejected: [{ reason }, { reason }] });
    },
  );

  it.each(['unsubscribed.csv', 'Opt-outs 2026-01-02 (1).csv', 'bounced_emails.csv', '退订名单.xlsx'])(
    'is told by the name %s, and the reply says so',
    (name) => {
      expect(read('a@example.com', name)).toMatchObject({
        people: [{ hasOptedOut: true }],
        columns: { optOut: [name] },
      });
    },
  );

  it("is told by the columns or the name of Mailchimp's files, unless they were merged", () => {
    const [unsubscribed, cleaned] = ['UNSUB_TIME,UNSUB_CAMPAIGN_ID', 'CLEAN_TIME,CLEAN_CAMPAIGN_ID'];
    for (const headings of [unsubscribed, cleaned])
      expect(optOuts(under(headings, '', '2026-01-02'))).toEqual([true, true]);
    expect(optOuts(under(`${unsubscribed},${cleaned}`, '', '2026-01-02'))).toEqual([false, true]);
    expect(optOuts(`${under('TAGS', '')}\n${under(`TAGS,${cleaned}`, '')}`)).toEqual([false, true]);
    expect(optOuts(under('TAGS', ''), 'nonsubscribed_members_export_1a.csv')).toEqual([true]);
    expect(optOuts(under('TAGS', ''), 'cleaned.csv')).toEqual([false]);
  });

  it('is read from JSON, where another unknown field is refused', () => {
    const marks = [
      { subscribed: true, unsubscribedAt: null },
      { subscribed: false },
      { optOut: 1 },
      { state: 'left' },
      { status: 'soon' },
    ];
    const { people, rejected } = readSubscriberJson(marks.map((mark) => ({ email: 'a@example.com', ...mark })));
    expect(people.map(({ hasOptedOut }) => hasOptedOut)).toEqual([undefined, true, true, true]);
    expect(rejected).toMatchObject([{ line: 5 }]);
    expect(() => readSubscriberJson({ email: 'a@example.com', subscibed: false })).toThrow(
      'subscibed: is not a known field',
    );
  });
});
