import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { readBelfryFile } from '../../../cli/belfry-file.js';
import { parse } from '../../../schemas/fields.js';
import { parseJson, stringifyJson } from '../../../schemas/json.js';
import { readMailbox } from '../../../schemas/recipients.js';
import { belfryFileSchema } from '../../../shared/features/belfry-file/schema.js';
import { decode } from '../../../shared/features/digest/feeds/decode.js';
import { readDocument } from '../../../shared/features/digest/feeds/document.js';
import { ParserProcess } from '../../../shared/features/digest/feeds/parser-process.js';
import { inUnits, millicore, parseQuantity } from '../../../shared/features/kubernetes/snapshot/quantity.js';
import { readCsv } from '../../../shared/features/subscribers/read-csv.js';
import { readTable } from '../../../shared/features/subscribers/read-table.js';
import { temporaryFolder } from '../../support/environment.js';
import { fuzz, joined, mutated, oneOf, reshaped, unlessRefused } from './fuzz.js';

// The words of an error that the engine raised, and that nobody put into plain ones.
const engineWords = /Cannot (read|convert|set)|is not (a function|iterable)|call stack|Invalid (array|string|time)/;

const shared = `jobs:
  - &base
    key: a
    handler: work
    shards: \${env:SHARDS}
    params: &params { n: 12345678901234567890, list: [1, 007, "x"] }
  - <<: *base
    key: b
    trigger: { cron: "0 9 * * MON" }
    params:
      same: *params
      text: |
        two
        lines
calendars:
  - { name: c, daysOff: [2027-01-01] }
`;

test('a belfry file gives jobs that can be sent as JSON, or faults under its name', () => {
  const path = join(temporaryFolder(), 'belfry.yaml');
  const files = fc.constantFrom(shared, shared, readFileSync('examples/order-timeout/belfry.yaml', 'utf8'));
  const tokens = fc.oneof(
    oneOf(`*base *params &base << <<: ! !!binary !!set !!str ? | > # { } [ ] ~ .inf 0x1F \${env: \${file:none} %YAML`),
    fc.constantFrom(
      '\n---\n',
      '\n  - ',
      ': ',
      '\n    ',
      '\n      <<: *params\n',
      '\n      __proto__: *base\n',
      '\n      ? [a]\n',
    ),
  );
  const asJson = reshaped([
    { jobs: [{ key: 'a', handler: 'h', params: { a: 1 } }], channels: [{ name: 'c', type: 'file', rate: '1/s' }] },
  ]);
  return fuzz(150, fc.oneof({ arbitrary: mutated(files, tokens), weight: 3 }, asJson), (text) => {
    writeFileSync(path, text);
    let sent: string;
    try {
      sent = stringifyJson(readBelfryFile(path, { SHARDS: '2' }).file);
    } catch (error) {
      expect((error as Error).message.slice(0, path.length + 1)).toBe(`${path}:`);
      expect(String(error)).not.toMatch(engineWords);
      return false;
    }
    expect(stringifyJson(parse(belfryFileSchema, parseJson(sent)))).toBe(sent);
    return true;
  });
});

test('a CSV file gives addresses and the lines that it rejects, or is refused', () => {
  const cell = fc.constantFrom(
    'ana@example.com',
    'Bo <BO@example.org>',
    '"Li, Wei"',
    '"a ""b""\nc"',
    '',
    'none',
    'unsubscribed',
    "'安@例子.中国",
  );
  const rows = fc.array(fc.array(cell, { minLength: 1, maxLength: 3 }), { maxLength: 5 });
  const files = fc
    .tuple(
      fc.constantFrom(['email', 'name'], ['姓名', '邮箱'], ['Surname', 'E-mail 1 - Value', 'Opt out'], []),
      rows,
      oneOf(', ; \t |'),
      oneOf('\n \r\n \r'),
    )
    .map(([header, body, separator, end]) => [header, ...body].map((row) => row.join(separator)).join(end));
  const charsets = fc.constantFrom(
    undefined,
    undefined,
    undefined,
    'gbk',
    'utf-16le',
    'x-user-defined',
    'iso-2022-jp',
    'replacement',
    'none',
  );
  return fuzz(300, fc.tuple(mutated(files, oneOf('" "" @ < > , ; mailto:')), charsets), ([text, charset]) => {
    const read = unlessRefused(() => readTable(readCsv(Buffer.from(text), charset)));
    if (!read) return false;
    for (const { address } of read.people) expect(readMailbox(address)?.address).toBe(address);
    for (const { line } of read.rejected) expect(line).toBeLessThanOrEqual(text.split(/\r\n?|\n/).length);
    return true;
  });
});

test('a retired encoding is read as UTF-8, in a CSV file and in a feed', () => {
  expect(readTable(readCsv(Buffer.from('a@example.com'), 'hz-gb-2312')).people).toEqual([
    { address: 'a@example.com', name: '' },
  ]);
  const feed = '<?xml version="1.0" encoding="iso-2022-kr"?><rss/>';
  expect([decode(Buffer.from(feed)), decode(Buffer.from(feed), 'text/xml; charset=iso-2022-cn')]).toEqual([feed, feed]);
});

test('an OPML list gives feeds, or a cause in plain words', () => {
  const parser = new ParserProcess(new AbortController().signal);
  onTestFinished(() => parser.close());
  const address = oneOf('https://a.example/rss feed://b.example/#x /relative http://[ javascript:1 &#x110000; &amp;');
  const feed = joined(
    fc.constant('<outline text="&lt;b&gt;A" xmlUrl="'),
    address,
    fc.constantFrom('"/>', '" isComment="true"/>'),
  );
  const outlines = fc.array(
    fc.oneof(
      feed,
      feed.map((inner) => `<outline title="F">${inner}</outline>`),
    ),
    { maxLength: 4 },
  );
  const lists = outlines.map((all) => `<?xml version="1.0"?><opml version="2.0"><body>${all.join('')}</body></opml>`);
  const tokens = oneOf('<outline> </outline> <![CDATA[ <!-- &#0; &x; <body> <length>2</length> <toString/> = <');
  const rules = { address: 'https://list.example/', fields: undefined, timezone: 'UTC', maxItems: 10 };
  return fuzz(100, mutated(lists, tokens), async (text) => {
    const contents = await readDocument(parser, text, rules).catch((error: Error) =>
      expect(error.message).toMatch(/^It /),
    );
    if (!contents || !('feeds' in contents)) return false;
    expect(contents.feeds).not.toEqual([]);
    for (const { name, url } of contents.feeds) expect([name.length <= 100, typeof url]).toEqual([true, 'string']);
    return true;
  });
});

test('a Kubernetes quantity is the amount that floating point finds, or nothing', () => {
  const decimal = { n: 1e-9, u: 1e-6, m: 1e-3, k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15, E: 1e18 };
  const binary = [...'KMGTPE'].map((letter, index) => [`${letter}i`, 1024 ** (index + 1)] as const);
  const factors = new Map([...Object.entries(decimal), ...binary]);
  const quantities = joined(
    fc.nat(),
    fc.constantFrom('', '.', '.5', '.0001'),
    fc.constantFrom('', 'e3', 'E-2', 'e999999999', ...factors.keys()),
  );
  return fuzz(500, mutated(quantities, oneOf('e E i + - . Ki')), (text) => {
    const amount = parseQuantity(text);
    if (amount === undefined) return false;
    const suffix = /[a-z]*$/i.exec(text)?.[0] ?? '';
    const millicores = Number(text.slice(0, text.length - suffix.length)) * (factors.get(suffix) ?? 1) * 1000;
    const expected = Math.min(millicores, Number.MAX_SAFE_INTEGER);
    expect(Math.abs(inUnits(amount, millicore) - expected)).toBeLessThanOrEqual(1 + expected * 1e-12);
    return true;
  });
});
