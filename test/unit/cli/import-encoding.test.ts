import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../../support/environment.js';
import { belfry } from '../../support/product.js';

// Each character of these texts stands for one byte.
const backupInGbk = '\xb1\xb8\xb7\xdd';
const backupInUtf8 = Buffer.from('备份').toString('latin1');

function importBytes(source: string, bytes: string) {
  const path = join(temporaryFolder(), 'source');
  writeFileSync(path, bytes, 'latin1');
  return belfry({}, 'import', source, path, '--timezone', 'UTC', '--json');
}

test.each(['\n', '\r\n'])('a comment that is not UTF-8 is passed over, where lines end in %j', async (end) => {
  const lines = [`# ${backupInGbk}`, '@daily one', '  # Caf\xe9', `# ${backupInUtf8}`, `@daily two ${backupInUtf8}`];
  const { code, stdout } = await importBytes('crontab', lines.join(end));
  expect(code).toBe(0);
  expect(JSON.parse(stdout).jobs).toMatchObject([
    { name: 'one', params: { command: 'one' } },
    { name: '备份', params: { command: 'two 备份' } },
  ]);
});

test.each([
  ['a command', 'crontab', `# Caf\xe9\n@daily one\n@daily tar c /srv/${backupInGbk}\n`, /source:3: .*UTF-8.*iconv/],
  ['a variable', 'crontab', '\r\nTARGET=caf\xe9\r\n@daily one\r\n', /source:2: .*UTF-8.*iconv/],
  ['a manifest', 'cronjob', 'kind: CronJob\n# Caf\xe9\n', /source: is not valid UTF-8 at line 2; save/],
])('%s that is not UTF-8 is refused with its line', async (_what, source, bytes, message) => {
  expect(await importBytes(source, bytes)).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
});
