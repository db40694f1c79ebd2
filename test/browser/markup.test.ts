import { expect, test } from 'vitest';
import { runTo } from '../product/server.js';
import { startEmpty } from './shop.js';
import { Visitor } from './visitor.js';

const markup = '<img src=x onerror=alert(1)><b>Kafka</b> & "more"';

test("markup in a job's name, a log line, an error or a feed's title shows as text", async () => {
  const { server } = await startEmpty();
  const feed = {
    version: 'https://jsonfeed.org/version/1.1',
    title: markup,
    items: [{ id: '1', url: 'https://a.example/1', title: `${markup}!` }],
  };
  await server.call('POST', '/apply', {
    channels: [{ name: 'archive', type: 'file', url: 'outbox' }],
    jobs: [
      { key: 'talk', name: markup, handler: 'work', params: { say: markup }, trigger: { every: '1h' } },
      { key: 'fail', handler: 'invoice', params: { say: markup }, retry: { delays: [] } },
      {
        key: 'news',
        handler: 'digest',
        params: { sources: [{ content: JSON.stringify(feed) }], deliver: [{ channel: 'archive' }] },
      },
    ],
  });
  const [talk, fail, news] = [
    await runTo(server, 'succeeded', 'talk'),
    await runTo(server, 'failed', 'fail'),
    await runTo(server, 'succeeded', 'news'),
  ];
  const visitor = await Visitor.open(server);
  const { page } = visitor;
  await visitor.signIn();
  for (const path of ['/', '/jobs', '/jobs/talk', '/runs', `/runs/${talk}`, `/runs/${fail}`]) {
    await visitor.visit(path);
    await visitor.sees(markup);
    expect(await page.locator('main img, main b').count(), path).toBe(0);
  }

  await visitor.visit(`/reports/${news}`);
  const report = page.frameLocator('iframe');
  expect(await report.getByRole('link').first().innerText()).toBe(`${markup}!`);
  expect(await report.locator('img, b').count()).toBe(0);
  expect(await page.getAttribute('iframe', 'sandbox')).not.toMatch(/scripts|same-origin/);
  expect(visitor.faults).toEqual([]);
});
