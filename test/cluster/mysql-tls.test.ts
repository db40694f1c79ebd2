import { execSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freshEnvironment, temporaryFolder } from '../support/environment.js';
import { belfry } from '../support/product.js';

test("MySQL's certificate must be trusted and name the host, unless the address waives that", async () => {
  const settings = await freshEnvironment();
  const url = new URL(String(settings.BELFRY_MYSQL_URL));
  const authority = join(temporaryFolder(), 'ca.pem');
  writeFileSync(
    authority,
    execSync(`openssl s_client -starttls mysql -showcerts -connect ${url.host}`, { input: '', stdio: 'pipe' }),
  );
  url.hostname = 'localhost';
  const migrate = (ssl: string, trust: object = { NODE_EXTRA_CA_CERTS: authority }) =>
    belfry({ ...settings, ...trust, BELFRY_MYSQL_URL: new URL(`?ssl=${ssl}`, url).href }, 'migrate');

  expect(
    await Promise.all([migrate('{}', {}), migrate('{}'), migrate('{"verifyIdentity":false}'), migrate('{a}')]),
  ).toMatchObject([
    { code: 1, stderr: expect.stringContaining('self-signed') },
    { code: 1, stderr: expect.stringContaining('does not match') },
    { code: 0 },
    { code: 1, stderr: expect.stringContaining('must be JSON') },
  ]);
});
