import { expect, it } from 'vitest';
import { Secrets } from '../../../shared/base/secrets.js';

it.each(['', 'a:', 'ab:', 'abc:'])('masks a secret that stands after %j in base64', (before) => {
  const secrets = new Secrets(new Map());
  secrets.mask('hush>>hush??');
  for (const encoding of ['base64', 'base64url'] as const) {
    expect(secrets.redact(Buffer.from(`${before}hush>>hush??!`).toString(encoding))).toMatch(
      /^[\w+/-]{0,6}\[secret\][\w=+/-]{0,5}$/,
    );
  }
});
