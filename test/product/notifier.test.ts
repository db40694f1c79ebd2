import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { busy, robotSecret, robotToken, startRobot } from '../support/dingtalk.js';
import { freshEnvironment, temporaryFolder } from '../support/environment.js';
import { everythingKept } from '../support/everything.js';
import { twoChannels, upTo } from '../support/notifying.js';
import { belfry, Product } from '../support/product.js';
import { mailPassword, startMailServer } from '../support/smtp.js';

async function started(changes = {}, extra = {}) {
  const [robot, inbox] = [await startRobot(), await startMailServer()];
  const { channels, settings: secrets } = twoChannels(robot, inbox, changes);
  const settings = await freshEnvironment({ ...secrets, ...extra, BELFRY_LOG_LEVEL: 'debug' });
  const server = await Product.start(settings);
  const folder = temporaryFolder();
  const file = (name: string, text: string) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const cli = (...args: string[]) => belfry({ ...settings, BELFRY_URL: server.url }, ...args);
  expect((await cli('apply', file('belfry.json', JSON.stringify({ channels })))).stdout).toMatch(
    /created +channel +ding/,
  );
  return { robot, inbox, channels, settings, server, file, cli };
}

it('mails 995 of 1,000 subscribers once each, lists the five failures, and never brings back one who left', async () => {
  const { inbox, server, file, cli } = await started({}, { BELFRY_PUBLIC_URL: 'https://belfry.example.com' });
  const addresses = upTo(1000).map((index) => `${index % 200 === 0 ? 'bad' : 'reader'}${index}@example.com`);
  const csv = file(
    'readers.csv',
    `\uFEFFName;Email\r\n${addresses.map((address) => `N;${address}\r\n`).join('')}N;oops\r\n`,
  );
  const imported = await cli('subscribers', 'import', 'readers', csv);
  expect(imported).toMatchObject({ code: 0, stdout: 'Added 1000 subscribers to readers.\n' });
  expect(imported.stderr).toContain('readers.csv:1002: "oops" is not a mail address');

  await server.call('PUT', '/jobs/news', {
    handler: 'notify',
    params: { channel: 'mail', list: 'readers', title: 'News' },
  });
  await server.call('POST', '/jobs/news/run');
  const failures = () => server.runs({ job: 'belfry.deliver.mail', state: 'failed' });
  await expect
    .poll(async () => [inbox.mails.length, (await failures()).length], { timeout: 150_000, interval: 500 })
    .toEqual([995, 5]);
  const received = inbox.mails.flatMap(({ recipients }) => recipients);
  expect(received.sort()).toEqual(addresses.filter((address) => !address.startsWith('bad')).sort());
  const listed = await cli('run', 'list', '--job', 'belfry.deliver.mail', '--state', 'failed');
  expect(listed.stdout.match(/bad\d+@example.com.*550/g)).toHaveLength(5);

  const [
    {
      headers,
      recipients: [leaver],
    },
  ] = inbox.mails;
  const link = headers.get('list').unsubscribe.url.replace('https://belfry.example.com', server.url);
  const left = async () => (await server.call('GET', '/lists/readers/subscribers?state=left')).items;
  expect(await (await fetch(link)).text()).toContain('<form method="post">');
  expect((await fetch(link.replace(/\/\d+-/, '/1-'), { method: 'POST' })).status).toBe(404);
  expect(await left()).toEqual([]);
  const form = new FormData();
  form.set('List-Unsubscribe', 'One-Click');
  for (const body of [form, new URLSearchParams('List-Unsubscribe=One-Click')]) {
    expect((await fetch(link, { method: 'POST', body, redirect: 'error' })).status).toBe(200);
  }
  expect(await left()).toMatchObject([{ email: leaver }]);
  await cli('subscribers', 'remove', 'readers', 'BAD0@example.com');
  expect(JSON.parse((await cli('subscribers', 'import', 'readers', csv, '--json')).stdout)).toMatchObject({
    added: 0,
    known: 998,
    left: 2,
  });
  await cli('subscribers', 'add', 'readers', leaver);
  expect((await cli('subscribers', 'list')).stdout).toMatch(/readers +999 +1/);
}, 240_000);

it('tests a channel, shows its breaker across kill -9, and resets it', async () => {
  const { robot, inbox, server, settings, cli } = await started({ ding: { breaker: { failures: 1, openFor: '1h' } } });
  expect(await cli('channel', 'test', 'ding')).toMatchObject({ code: 0, stdout: 'ding took the test message.\n' });
  expect((await cli('channel', 'test', 'mail', '--to', 'me@example.com')).code).toBe(0);
  expect([robot.posted, inbox.mails]).toMatchObject([
    [{ title: 'Belfry test message' }],
    [{ recipients: ['me@example.com'] }],
  ]);
  expect((await server.call('GET', '/jobs')).items).toEqual([]);
  expect((await server.request('DELETE', '/jobs/belfry.deliver.ding')).body.detail).toContain(
    'is built in, and can only be stopped, started and reset',
  );
  robot.misbehave = busy;
  expect(await cli('channel', 'test', 'ding')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('system busy'),
  });

  await server.kill();
  const again = await Product.start(settings);
  const cliAgain = (...args: string[]) => belfry({ ...settings, BELFRY_URL: again.url }, ...args);
  expect((await cliAgain('channel', 'list')).stdout).toMatch(/ding +dingtalk +0 +open until .*system busy/);
  expect((await cliAgain('doctor')).stdout).toContain('Its breaker is open');
  expect((await again.request('POST', '/channels/ding/test')).status).toBe(409);
  robot.misbehave = undefined;
  await cliAgain('channel', 'reset', 'ding');
  expect((await again.call('POST', '/channels/ding/test')).state).toBe('succeeded');
  await cliAgain('channel', 'delete', 'ding');
  expect((await again.call('GET', '/channels')).items).toMatchObject([{ name: 'mail' }]);
});

it('keeps tokens and passwords out of the database, the topics, the log and every reply', async () => {
  const wrong = { BELFRY_SECRET_SMTP: `${mailPassword}-wrong`, BELFRY_ALERT_CHANNEL: 'ding' };
  const { robot, server, settings, channels, cli } = await started({ ding: { breaker: { failures: 1 } } }, wrong);
  robot.misbehave = (response) =>
    response.end(`{"errcode":-1,"errmsg":"${robotToken} or ${robotSecret} at ${robot.url}"}`);
  const replies: unknown[] = [
    await server.request('PUT', '/channels/plain', { type: 'dingtalk', url: robot.url, secret: robotSecret }),
  ];
  for (const channel of ['ding', 'mail']) {
    await server.call('PUT', `/jobs/${channel}`, { handler: 'notify', params: { channel, title: channels[0].url } });
    await server.call('POST', `/jobs/${channel}/run`);
  }
  await expect.poll(async () => (await server.runs({ job: 'belfry.deliver.ding' })).length).toBe(2);
  for (const { id } of await server.runs()) replies.push(await server.call('GET', `/runs/${id}`));
  for (const path of ['/channels', '/audit', '/export', '/diagnosis']) replies.push(await server.call('GET', path));
  replies.push(await cli('channel', 'test', 'mail'));
  await server.kill('SIGTERM');
  const places = [JSON.stringify(replies), server.output, ...(await everythingKept(settings))];
  for (const text of places) {
    expect(text).toContain('[secret]');
    expect([robotToken, robotSecret, mailPassword].filter((value) => text.includes(value))).toEqual([]);
  }
});
