import { expect, test } from 'vitest';
import { readXxlTables } from '../../../../cli/import/xxl-job-tables.js';
import { readMysqlAddress } from '../../../../shared/platform/store/mysql-address.js';

const base = 'mysql://ana:hunter2@127.0.0.1:1/belfry';
const file = encodeURIComponent(import.meta.filename);
const read = (options: string) => readMysqlAddress(`${base}?${options}`);

const encrypted = { rejectUnauthorized: false, verifyIdentity: false };
const trusted = { rejectUnauthorized: true, verifyIdentity: false };
const named = { rejectUnauthorized: true, verifyIdentity: true };

test.each([
  ['no TLS', undefined, ['', 'ssl-mode=DISABLED', 'useSSL=false&requireSSL=false', 'tls=false', 'ssl=false']],
  [
    'TLS',
    encrypted,
    [
      ...['ssl-mode=REQUIRED', 'SSL_MODE=required', 'sslMode=PREFERRED', 'sslmode=require', 'tls=skip-verify'],
      ...['useSSL=true', 'requireSSL=TRUE&verifyServerCertificate=false', 'ssl={"rejectUnauthorized":false}'],
    ],
  ],
  [
    'a trusted certificate',
    trusted,
    ['ssl-mode=VERIFY_CA', 'useSSL=true&verifyServerCertificate=true', 'ssl={"verifyIdentity":false}'],
  ],
  [
    'a certificate for the host',
    named,
    [
      ...['sslMode=VERIFY_IDENTITY', 'sslmode=verify-full', 'tls=true', 'ssl=true', 'ssl={}', 'sslaccept=strict'],
      'ssl={"rejectUnauthorized":false}&ssl-mode=VERIFY_IDENTITY',
    ],
  ],
])('each spelling of %s is honoured', (_what, ssl, spellings) => {
  for (const options of spellings) expect(read(options).ssl, options).toEqual(ssl);
});

test('files and versions of TLS are honoured', () => {
  const contents = expect.stringContaining('this very file');
  expect(read(`ssl-ca=${file}`).ssl).toEqual({ ...trusted, ca: contents });
  expect(read(`ssl-cert=${file}&ssl-key=${file}`).ssl).toEqual({ ...encrypted, cert: contents, key: contents });
  expect(read('tls-version=TLSv1.3').ssl).toEqual({ ...encrypted, minVersion: 'TLSv1.3' });
});

test("a Spring application's options are taken, and none that changes rows reaches the driver", () => {
  const spring = 'useUnicode=true&characterEncoding=UTF-8&autoReconnect=true&serverTimezone=GMT%2B8';
  expect(read(`${spring}&supportBigNumbers=true&bigNumberStrings=true&charset=latin1`)).toEqual(read(''));
  expect(readMysqlAddress('mysql://[::1]/my%20db?user=ana&password=a@b&allowPublicKeyRetrieval=true')).toEqual({
    ...{ host: '::1', port: 3306, database: 'my db', user: 'ana', password: 'a@b' },
    allowPublicKeyRetrieval: true,
  });
});

test.each([
  [`${base}?ssl-mod=REQUIRED`, 'unknown option "ssl-mod"'],
  [`${base}?rowsAsArray=true`, 'unknown option "rowsAsArray"'],
  [`${base}?trustCertificateKeyStorePassword=hunter2`, 'unknown option "trustCertificateKeyStorePassword"'],
  [`${base}?ssl-mode=hunter2`, 'unknown value for ssl-mode. Use DISABLED, PREFERRED, REQUIRED'],
  [`${base}?ssl={"passphrase":"hunter2","verify":true}`, 'must be JSON'],
  [`${base}?useSSL=false&sslMode=REQUIRED`, 'both on and off'],
  [`${base}?ssl-mode=DISABLED&sslmode=require`, 'ssl-mode two values'],
  [`${base}?ssl-ca=${file}.missing`, 'ssl-ca that cannot be read (ENOENT)'],
  [`${base}?ssl-cert=${file}`, 'ssl-cert and ssl-key together'],
  [`${base}?serverTimezone=UTC?ssl-mode=REQUIRED`, 'Put & between options'],
  ['mysql://ana:12/a?hunter2&b@127.0.0.1/belfry', 'special character'],
  ['mysql://127.0.0.1/belfry?user=ana&password=a#hunter2', 'special character'],
  ['mysql://127.0.0.1/belfry?user=ana&password=a&hunter2', 'unknown option after password'],
  ['mysql://ana:hunter2%@127.0.0.1/belfry', 'Write it as %25'],
  ['mysql://ana:hunter2@127.0.0.1', 'names no database'],
])('%s is refused, without its password', (address, words) => {
  const message = expect.toSatisfy((text: string) => text.includes(words) && !text.includes('hunter2'));
  expect(() => readMysqlAddress(address)).toThrow(expect.objectContaining({ kind: 'setup', message }));
});

test("the importer reads XXL-JOB's address in the same way", async () => {
  await expect(readXxlTables(`jdbc:${base}?sslMod=REQUIRED`, undefined)).rejects.toThrow('unknown option "sslMod"');
});
