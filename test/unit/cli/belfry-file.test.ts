// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the references of a belfry file
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { readBelfryFile } from '../../../cli/belfry-file.js';
import { readBelfryFiles } from '../../../cli/merge-files.js';
import { hasControls } from '../../../cli/output/text.js';
import { escapeReferences } from '../../../cli/yaml/scalars.js';
import { toYaml } from '../../../cli/yaml/write.js';
import { refusal } from '../../../schemas/errors.js';
import { ExactDecimal } from '../../../schemas/exact-number.js';
import { stringifyJson } from '../../../schemas/json.js';
import { temporaryFolder } from '../../support/environment.js';

const folder = mkdtempSync(join(tmpdir(), 'belfry-file-'));
const path = join(folder, 'belfry.yaml');
afterAll(() => rmSync(folder, { recursive: true }));

function read(text: string | Buffer, environment = {}) {
  writeFileSync(path, text);
  return readBelfryFile(path, environment);
}

/** A file of one job, whose further fields start on line 4. */
const jobWith = (...lines: string[]) =>
  `jobs:\n  - key: a\n    handler: h\n${lines.map((line) => `    ${line}\n`).join('')}`;
const jobOf = (text: string, environment = {}) => read(text, environment).file.jobs?.[0];

describe('what people save', () => {
  const plain = jobWith('name: 关闭');
  test.each(
    Object.entries({
      'a byte-order mark and CRLF': `\ufeff${plain.replaceAll('\n', '\r\n')}`,
      'bare CR': plain.replaceAll('\n', '\r'),
      'document marks': `---\n${plain}---\n`,
      'JSON with tabs': JSON.stringify({ jobs: [{ key: 'a', handler: 'h', name: '关闭' }] }, null, '\t'),
    }),
  )('%s', (_form, text) => {
    expect(jobOf(text)).toEqual({ key: 'a', handler: 'h', name: '关闭' });
  });

  test('under YAML 1.1, `on` stays a field and a date stays text', () => {
    const text = `%YAML 1.1\n---\n${jobWith('trigger: { after: { jobs: [b], on: finished } }', 'params: { day: 2027-01-01 }')}`;
    expect(jobOf(text)).toMatchObject({ trigger: { after: { on: 'finished' } }, params: { day: '2027-01-01' } });
  });

  test('numbers keep every digit', () => {
    const { params } =
      jobOf(jobWith('params: { id: 9007199254740993, rate: 0.12345678901234567890, zip: 01234 }')) ?? {};
    expect(stringifyJson(params)).toBe('{"id":9007199254740993,"rate":0.12345678901234567890,"zip":"01234"}');
  });

  test('hundreds of jobs may share one block', () => {
    const rest = Array.from({ length: 300 }, (_, index) => `  - { <<: *base, key: j${index} }\n`).join('');
    const { jobs } = read(`jobs:\n  - &base { key: a, handler: h, queue: slow }\n${rest}`).file;
    expect(jobs?.at(-1)).toEqual({ key: 'j299', handler: 'h', queue: 'slow' });
  });
});

describe('variables', () => {
  test('are filled, and secrets are left as written', () => {
    const job = jobOf(jobWith('params: { url: "http://${env:HOST}/${secret:KEY}", text: "$${env:HOST}" }'), {
      HOST: 'x',
    });
    expect(job?.params).toEqual({ url: 'http://x/${secret:KEY}', text: '${env:HOST}' });
  });

  test('make a number or a boolean only without quotes', () => {
    const text = jobWith('shards: ${env:N}', 'stopped: ${env:B}', 'params:', '  n: "${env:N}"', '  v: ${env:V}');
    expect(jobOf(text, { N: '4', B: 'true', V: '1.10' })).toMatchObject({
      shards: 4,
      stopped: true,
      params: { n: '4', v: '1.10' },
    });
  });

  test('cannot add a field, or be filled in turn', () => {
    const value = 'x\n    queue: ${env:NAME}';
    expect(jobOf(jobWith('name: ${env:NAME}'), { NAME: value })).toEqual({ key: 'a', handler: 'h', name: value });
  });

  test('are not looked for in comments', () => {
    expect(jobOf(jobWith('# name: ${env:UNSET}'))?.key).toBe('a');
  });
});

describe('mistakes', () => {
  test.each([
    [jobWith('timeuot: 1h'), ':4: jobs.0.timeuot: is not a known field'],
    [jobWith('retry:', '  delays:', '    - 1s', '    - 30'), ':7: jobs.0.retry.delays.1: must be a duration'],
    ['jobs:\n  - { key: a, handler: h }\n  - key: b\n', ':3: jobs.1.handler: is required'],
    [`${jobWith()}  - { key: a, handler: h }`, ':4: jobs.1.key: "a" is defined twice'],
    [jobWith('handler: again'), ':4: Map keys must be unique'],
    [jobWith('trigger:', '  cron: */5 * * * *'), /:5: .*put the cron expression in quotes/],
    [jobWith('trigger:', '  cron: * * * * *'), /:5: .*put the cron expression in quotes/],
    [jobWith('trigger: { cron: @daily }'), /:4: .*put the cron expression in quotes/],
    [jobWith('params: { url: ${env:URL} }'), /:4: .*in quotes/],
    [jobWith('params: { body: { id: {{ input.id }} } }'), /:4: .*put a text with \{\{ or \{% in quotes/],
    [jobWith('params: { url: http://a/{{ key }}/b }'), /:4: .*put a text with \{\{ or \{% in quotes/],
    [jobWith('params: *none'), ':4: *none refers to no anchor'],
    [jobWith('name: ${env:UNSET}'), ':4: the environment variable UNSET is unset'],
    [jobWith('name: ${env:A:-default}'), ':4: a variable is written ${env:NAME}'],
    [jobWith('params: { n: .inf }'), ':4: .inf is not a number that JSON can hold'],
    [jobWith('name: !secret x'), ':4: Unresolved tag'],
    [jobWith('params: &self { self: *self }'), '*self lies inside its own anchor'],
    [`${jobWith()}---\n${jobWith()}`, ':4: a second document starts here'],
    ['# nothing yet\n', ': is empty'],
    [
      '{\n  "jobs": [\n    { "key": "a", "handler": "h", "shards": 0 }\n  ]\n}',
      ':3: jobs.0.shards: must be at least 1',
    ],
    [Buffer.from(jobWith('name: café'), 'latin1'), ': is not valid UTF-8 at line 4'],
  ])('%j: %s', (text, message) => {
    expect(() => read(text)).toThrow(message);
  });

  test.each(['"n": NaN', '// note\n"n": 1'])('a .json file may not hold %j, which YAML takes for text', (member) => {
    const json = join(folder, 'belfry.json');
    writeFileSync(json, `{ "jobs": [{ "key": "a", "handler": "h", "params": {\n${member} } }] }`);
    expect(() => readBelfryFile(json, {})).toThrow('belfry.json:2: ');
  });

  test('a missing file is named, and so is a folder', () => {
    expect(() => readBelfryFile(folder, {})).toThrow(`${folder}: is a folder, and not a file`);
    expect(() => readBelfryFile(join(folder, 'none.yaml'), {})).toThrow('none.yaml: cannot be read');
  });

  test("a server's refusal gets its line", () => {
    const { locate } = read(jobWith('trigger:', '  cron: bad', 'params:', '  a: 1', '  a.b: 2'));
    const messageAt = (field: string) => locate(refusal('invalid', field, 'is wrong')).message;
    expect(messageAt('jobs.0.trigger.cron')).toBe(`${path}:5: jobs.0.trigger.cron: is wrong`);
    expect(messageAt('jobs.0.trigger.dialect')).toContain(':4: ');
    expect(messageAt('jobs.0.params.a.b')).toContain(':8: ');
    expect(messageAt('')).toBe(`${path}: is wrong`);
  });
});

test('what export writes is read back the same, and holds no control character', () => {
  const pieces = [
    '${env:A}',
    '$',
    '007',
    '1e3',
    'true',
    '<<',
    '\n',
    ' ',
    '\t',
    '\r',
    '\x1b',
    '\x9b',
    '\u202e',
    '#',
    ': ',
    '中',
    'a',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((parts) => parts.join(''));
  const value = fc.oneof(
    text,
    fc.bigInt({ min: 2n ** 53n, max: 2n ** 70n }),
    fc.constant(new ExactDecimal('1.00000000000000000001')),
  );
  fc.assert(
    fc.property(fc.dictionary(text, value, { maxKeys: 3 }), (params) => {
      const file = { jobs: [{ key: 'a', handler: 'h', params }] };
      for (const written of [toYaml(escapeReferences(file)), stringifyJson(escapeReferences(file))]) {
        expect(stringifyJson(read(`${written}\n`).file)).toBe(stringifyJson(file));
      }
      expect(hasControls(toYaml(file))).toBe(false);
    }),
    { numRuns: 300 },
  );
});

test('fills in a file that lies beside the belfry file, and names one that does not', () => {
  const folder = temporaryFolder();
  const path = join(folder, 'belfry.yaml');
  const reference = (name: string) => `\${file:${name}}`;
  writeFileSync(join(folder, 'a.txt'), `\uFEFFone\r\n${reference('again')}`);
  writeFileSync(
    path,
    `jobs:\n- { key: a, handler: h, params: { text: "${reference('a.txt')}", kept: "$${reference('x')}" } }`,
  );
  expect(readBelfryFile(path, {}).file.jobs?.[0].params).toEqual({
    text: `one\n${reference('again')}`,
    kept: reference('x'),
  });
  writeFileSync(path, `jobs:\n- key: a\n  name: ${reference('gone.txt')}`);
  expect(() => readBelfryFile(path, {})).toThrow('belfry.yaml:3: the file gone.txt cannot be read');
});

describe('several files', () => {
  const ops = 'channels: [{ name: ops, type: file }]\n';
  function merge(...texts: string[]) {
    const paths = texts.map((_text, index) => join(folder, `${index}.yaml`));
    for (const [index, text] of texts.entries()) writeFileSync(paths[index], text);
    return readBelfryFiles(paths, {});
  }

  test('are one, with what they share once, and a refusal names the file and line', () => {
    const { file, locate } = merge(ops + jobWith(), `${ops}\n${jobWith('timeout: 1m').replace('key: a', 'key: b')}`);
    expect(file).toMatchObject({ jobs: [{ key: 'a' }, { key: 'b' }], channels: [{ name: 'ops' }] });
    expect(locate(refusal('invalid', 'jobs.1.timeout', 'no')).message).toMatch(/1\.yaml:6: jobs\.0\.timeout: no$/);
    expect(locate(refusal('too-large', 'jobs', 'no')).message).toMatch(/0\.yaml:\d: jobs: no$/);
  });

  test('must not differ on one name', () => {
    expect(() => merge(jobWith(), jobWith('timeout: 1m'))).toThrow(
      /1\.yaml:2: .*"a" is defined differently in .*0\.yaml/,
    );
  });
});
