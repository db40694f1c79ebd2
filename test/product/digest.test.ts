import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { renderPdf } from '../../shared/features/reports/pdf/pdf.js';
import { robotSecret, startRobot } from '../support/dingtalk.js';
import { freshEnvironment, temporaryFolder } from '../support/environment.js';
import { belfry, Product, projectRoot } from '../support/product.js';
import { mailPassword, startMailServer } from '../support/smtp.js';
import { startTarget } from '../support/target.js';
import { digest } from '../unit/features/reports/pdf/editions.js';

it('writes the digest of the first example offline, serves it, and exports the files that it was made from', async () => {
  const settings = await freshEnvironment();
  const server = await Product.start(settings, '--file', 'examples/hello/belfry.yaml');
  const outbox = join(settings.BELFRY_DATA, 'outbox');
  const written = () =>
    existsSync(outbox) ? readdirSync(outbox).map((name) => readFileSync(join(outbox, name), 'utf8')) : [];
  await expect.poll(written).toEqual([expect.stringContaining('<h1'), expect.stringContaining('5 stories')]);
  const [html, text] = written();
  expect(text).toMatch(/^1\. What a Kafka consumer should commit, and when\n.*\n.*\/kafka-commits$/m);
  expect(text).not.toContain('plants');
  const [{ id }] = (await server.call('GET', '/reports')).items;
  expect(await server.call('GET', `/reports/${id}`)).toMatchObject({ job: 'hello.digest', kind: 'digest', html, text });
  const page = await fetch(`${server.url}/api/v1/reports/${id}/html`, {
    headers: { authorization: `Bearer ${settings.BELFRY_TOKEN}` },
  });
  expect([await page.text(), page.headers.get('content-security-policy')]).toEqual([
    `${html}<base target="_blank">`,
    expect.stringMatching(/^sandbox/),
  ]);
  expect((await belfry({ ...settings, BELFRY_URL: server.url }, 'export')).stdout).toContain('Backend Weekly (sample)');
});

it("previews an edition as a PDF, dated in the job's zone, and names a path that it cannot write", async () => {
  const folder = temporaryFolder();
  const [file, out] = [join(folder, 'belfry.yaml'), join(folder, 'news.PDF')];
  const content =
    '<rss><channel><title>Example</title><item><title>开源</title><link>https://example.com/1</link></item>';
  const params = { title: '早报', sources: [{ content: `${content}</channel></rss>` }] };
  const trigger = { cron: '0 7 * * *', timezone: 'Asia/Shanghai' };
  writeFileSync(file, JSON.stringify({ jobs: [{ key: 'news', handler: 'digest', trigger, params }] }));
  const preview = (path: string) =>
    belfry({}, 'digest', 'preview', file, '--at', '2027-01-03T23:00:00Z', '--out', path);

  expect((await preview(out)).stdout).toContain(`Wrote 1 item to ${out}.`);
  expect(readFileSync(out).equals(await renderPdf(digest([{ title: '开源' }], '早报', 'zh')))).toBe(true);
  expect((await preview(join(folder, 'missing/news.pdf'))).stderr).toMatch(/out.*cannot be written \(ENOENT/);
});

it('previews and sends the tech digest of the examples, with loopback servers in place of its own', async () => {
  const [robot, inbox] = [await startRobot(), await startMailServer()];
  const now = new Date();
  const { url } = await startTarget(({ url: path }, response) => {
    const item = (title: string) =>
      `<item><title>${title}</title><link>https://a.example/${title}</link><pubDate>${now.toUTCString()}</pubDate></item>`;
    const topics = [
      {
        title: '招聘 Kafka 工程师',
        url: 'https://b.example/1',
        created: Math.floor(now.getTime() / 1000),
        content: '',
      },
    ];
    if (path.includes('aws')) response.writeHead(503).end();
    else
      response.end(
        path.endsWith('.json')
          ? JSON.stringify(topics)
          : `<rss version="2.0"><channel><title>Feed</title>${item('开源')}</channel></rss>`,
      );
  });
  const folder = temporaryFolder();
  const [file, out] = [join(folder, 'belfry.yaml'), join(folder, 'out.html')];
  writeFileSync(
    file,
    readFileSync(`${projectRoot}examples/tech-digest/belfry.yaml`, 'utf8').replaceAll('https://', `${url}/`),
  );

  const preview = await belfry({}, 'digest', 'preview', file, '--out', out);
  expect(preview.stdout).toMatch(
    /kept +Feed +开源 +开源 in title \+3, fresh \+2, 4 sources \+6, weight ×2\n.*dropped: under the threshold.*招聘/,
  );
  expect(preview.stdout).toContain('5 items: 1 kept, 4 dropped (3 merged with another, 1 under the threshold).');
  expect([preview.stderr, readFileSync(out, 'utf8')]).toEqual([
    expect.stringMatching(/aws\/feed\/\): It answered 503/),
    expect.stringContaining('共 1 条'),
  ]);
  expect([robot.requests, inbox.mails]).toEqual([[], []]);

  const settings = await freshEnvironment({
    BELFRY_SECRET_DINGTALK_URL: robot.url,
    BELFRY_SECRET_DINGTALK_SECRET: robotSecret,
    BELFRY_SECRET_SMTP_URL: inbox.url.replace('@', `:${encodeURIComponent(mailPassword)}@`),
  });
  const server = await Product.start(settings, '--file', file);
  const cli = (...args: string[]) => belfry({ ...settings, BELFRY_URL: server.url }, ...args);
  await cli('subscribers', 'import', 'tech-digest', 'examples/tech-digest/subscribers.csv');
  await cli('job', 'run', 'digest.tech');
  await expect
    .poll(() => [robot.posted, inbox.mails])
    .toMatchObject([[{ title: expect.stringMatching(/^技术早报/) }], [{ recipients: ['reader@example.com'] }]]);
});
