import { writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import nodeTls from 'node:tls';
import { expect, test, vi } from 'vitest';
import { OutboundClient } from '../../shared/platform/outbound/client.js';
import { createDial } from '../../shared/platform/outbound/dial.js';
import { runTo } from '../product/server.js';
import { selfSigned } from '../support/certificate.js';
import { temporaryFolder } from '../support/environment.js';
import { startFeed } from '../support/feed.js';
import { startHttpProxy } from '../support/http-proxy.js';
import { belfry, Product } from '../support/product.js';
import { mailPassword, startMailServer } from '../support/smtp.js';
import { startTarget } from '../support/target.js';
import { listen } from '../unit/platform/outbound/loopback.js';

// In embedded mode, which starts faster. It is here because it needs openssl, which `npm test` may not.

test.each(['http', 'https'])(
  'every kind of call goes through an %s proxy, which alone knows the names',
  async (scheme) => {
    const [ofProxy, ofTargets] = [
      await selfSigned(temporaryFolder()),
      await selfSigned(temporaryFolder(), 'DNS:shop.corp.test,DNS:mail.corp.test'),
    ];
    const authorities = join(temporaryFolder(), 'authorities.pem');
    writeFileSync(authorities, ofProxy.cert + ofTargets.cert);
    const proxy = await startHttpProxy(scheme === 'https' ? ofProxy : undefined);
    const tls = { cert: ofTargets.cert, key: ofTargets.key };
    const secure = await listen(createServer(tls, (_request, response) => response.end('over TLS')));
    const plain = await startTarget((_call, response) => response.end('{"code":200}'));
    const feed = await startFeed('news', 'A story');
    const inboxes = [
      await startMailServer({ ...tls, disabledCommands: [] }),
      await startMailServer({ ...tls, secure: true }),
    ];
    const named = (name: string, url: string) => url.replace('127.0.0.1', `${name}.corp.test`);

    const settings = {
      BELFRY_DATA: temporaryFolder(),
      BELFRY_TOKEN: 'test-token',
      BELFRY_LOG_LEVEL: 'debug',
      BELFRY_OUTBOUND_PROXY: proxy.url,
      BELFRY_OUTBOUND_ALLOW: '*.corp.test',
      BELFRY_XXL_JOB_TOKEN: 'executor-token',
      BELFRY_SECRET_MAIL: mailPassword,
      NODE_EXTRA_CA_CERTS: authorities,
    };
    const server = await Product.start(settings);
    const run = async (key: string, state: string, handler: string, params: object) => {
      await server.call('PUT', `/jobs/${key}`, { handler, params, retry: { delays: [] } });
      return server.call('GET', `/runs/${await runTo(server, state, key)}`);
    };

    await run('plain', 'succeeded', 'http', { url: named('shop', plain.url) });
    expect(await run('secure', 'succeeded', 'http', { url: `https://shop.corp.test:${secure.port}` })).toMatchObject({
      output: 'over TLS',
    });
    expect(await run('misnamed', 'failed', 'http', { url: `https://other.corp.test:${secure.port}` })).toMatchObject({
      error: 'Could not connect (ERR_TLS_CERT_ALTNAME_INVALID)',
    });

    await server.call('POST', '/pools/shop/members', { url: named('member', plain.url) });
    await run('pooled', 'succeeded', 'pool', { pool: 'shop' });
    await fetch(`${server.url}/api/registry`, {
      method: 'POST',
      headers: { 'XXL-JOB-ACCESS-TOKEN': 'executor-token' },
      body: JSON.stringify({
        registryGroup: 'EXECUTOR',
        registryKey: 'app',
        registryValue: named('executor', plain.url),
      }),
    });
    await run('executed', 'running', 'xxl-job', { app: 'app', handler: 'close' });
    await expect.poll(() => plain.calls.map(({ url }) => url)).toContain('/run');

    await server.call('PUT', '/channels/hook', { type: 'webhook', url: named('hook', plain.url) });
    const sources = [named('feed', feed.url)];
    await run('digest', 'succeeded', 'digest', {
      title: 'News',
      sources,
      deliver: [{ channel: 'hook' }],
    });
    await expect.poll(() => plain.calls.map(({ text }) => text).join()).toContain('A story');
    expect((await belfry(settings, 'digest', 'read', named('feed', feed.url))).stdout).toContain('A story');

    for (const inbox of inboxes) {
      const channel = { type: 'mail', url: named('mail', inbox.url), from: 'a@example.com', secret: `\${secret:MAIL}` };
      await server.call('PUT', '/channels/mail', channel);
      await run('mail', 'succeeded', 'notify', { channel: 'mail', to: ['b@example.com'], title: 'Hello' });
      await expect.poll(() => inbox.mails).toHaveLength(1);
    }
    const hosts = new Set(proxy.asked.map((authority) => authority.split('.')[0]));
    expect([...hosts].sort()).toEqual(['executor', 'feed', 'hook', 'mail', 'member', 'other', 'shop']);

    await proxy.close();
    expect(await run('unsent', 'failed', 'http', { url: named('shop', plain.url) })).toMatchObject({
      error: expect.stringContaining('Could not connect to the proxy'),
    });

    expect(server.output + JSON.stringify(await server.runs())).not.toContain('hush');
  },
);

test("TLS is kept in a proxy's tunnel, for its own name alone, and is replaced when it is dead", async () => {
  const { cert, key } = await selfSigned(temporaryFolder(), 'DNS:shop.test');
  const { connect } = nodeTls;
  vi.spyOn(nodeTls, 'connect').mockImplementation((options) => connect({ ...(options as object), ca: cert }));
  const [target, proxy] = [
    await listen(createServer({ cert, key }, (_request, response) => response.end())),
    await startHttpProxy(),
  ];
  const client = new OutboundClient(createDial({ allow: [], deny: [], proxy: proxy.url }, async () => ['127.0.0.1']));
  const request = { method: 'POST', maxBytes: 1000, signal: new AbortController().signal, mayRepeat: true };
  const send = (name: string) => client.send({ ...request, url: `https://${name}:${target.port}` });
  for (const _ of [1, 2]) await send('shop.test');
  expect(proxy.asked).toHaveLength(1);
  await expect(send('other.test')).rejects.toThrow('Could not connect (ERR_TLS_CERT_ALTNAME_INVALID)');
  proxy.sockets[0]?.destroy();
  expect(await send('shop.test')).toMatchObject({ status: 200 });
  expect(proxy.asked).toHaveLength(3);
});
