import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { patiently, runTo, startServer, testEmbedded } from './server.js';
import { terminal } from './terminal.js';

const file = `
rotas:
  - { name: pay, every: 7d, startAt: "2090-01-01T00:00:00Z", people: [{ name: Ana, phone: 13800000000 }, { name: Bo }] }
jobs:
  - { key: pay.in, handler: stumble, retry: { delays: [] }, owner: { rota: pay }, expect: { maxDuration: 1h } }
  - { key: pay.out, handler: echo, owner: { rota: pay } }
`;

testEmbedded('the verbs of a person on call', patiently, async () => {
  const { server, settings } = await startServer();
  const { ok, type, fails } = terminal(settings);
  const path = join(settings.BELFRY_DATA, 'belfry.yaml');
  writeFileSync(path, file);

  const { stdout, stderr } = await type(`apply ${path}`);
  expect(stdout).toMatch(/^created +rota +pay\ncreated +job +pay\.in/);
  expect(stderr).toMatch(/^warning: pay\.in, pay\.out: Its alerts reach nobody.*\n$/);
  await runTo(server, 'failed', 'pay.in');

  expect(await fails('rota override pay Cy --for 1h')).toMatch(/^error: name: is not one of people/);
  expect(await ok('rota override pay bo --for 1h')).toMatch(/^bo is on call in pay from /);
  expect(await ok('rota show pay')).toMatch(/On call +Bo, until .*Next +Ana.*Ana +- +- +13800000000\n.*Overrides:/s);
  await ok('rota override pay Ana --from 2090-02-01T00:00:00Z --for 1d');
  expect(await ok('rota remove-overrides pay BO')).toBe('Removed the overrides of BO. Ana is on call in pay.\n');
  expect((await server.call('GET', '/rotas/pay')).overrides).toMatchObject([{ name: 'Ana' }]);
  expect(await fails('rota remove-overrides pay Bo')).toBe('error: person: has no override in this rota\n');
  expect(await ok('export')).toMatch(/rotas:\n {2}- name: pay\n/);

  const [, silence] =
    /^Silence (\d+) holds the alerts of pay\.\* until /.exec(await ok('silence add pay. --for 1h --reason move')) ?? [];
  expect(await ok('silence list')).toMatch(/\n\d+ +pay\. +active .* cli:ada +move\n$/);
  await expect.poll(async () => (await server.call('GET', '/incidents')).items).toHaveLength(1);
  const [, id] = /\n(\d+) +pay\.in +failed +open \(silenced\) /.exec(await ok('incident list')) ?? [];
  expect(await ok(`silence end ${silence}`)).toBe(`Silence ${silence} has ended.\n`);
  expect(await ok(`incident ack ${id}`)).toBe(`Incident ${id} of pay.in is acknowledged by cli:ada.\n`);
  expect(await ok(`incident resolve ${id}`)).toBe(`Incident ${id} of pay.in is resolved by cli:ada.\n`);
  expect(await ok(`incident show ${id}`)).toMatch(/Alerted +nobody\n.*Resolved .* by cli:ada\n\nCause:\n/s);
  expect(await ok('incident list')).toBe('No unresolved incidents.\n');
});
