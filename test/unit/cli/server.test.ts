import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { findServer } from '../../../cli/server.js';

const data = mkdtempSync(join(tmpdir(), 'belfry-server-'));
writeFileSync(join(data, 'url'), 'http://127.0.0.1:1234\n');
writeFileSync(join(data, 'token'), 'from-the-folder\n');
afterAll(() => rmSync(data, { recursive: true }));

test('the data folder names the server, unless the environment does', () => {
  expect(findServer({ data }, {})?.url).toBe('http://127.0.0.1:1234');
  expect(findServer({}, { BELFRY_DATA: data })?.url).toBe('http://127.0.0.1:1234');
  expect(findServer({ data }, { BELFRY_URL: 'http://localhost:4321/' })?.url).toBe('http://localhost:4321');
  expect(findServer({ data: join(data, 'none') }, {})).toBeUndefined();
});

test("the folder's token is not offered to another machine", () => {
  expect(() => findServer({ data }, { BELFRY_URL: 'https://belfry.invalid' })).toThrow('Set BELFRY_TOKEN');
});
