import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { Webhook } from 'standardwebhooks';
import { expect, it } from 'vitest';
import { abortingAfter } from '../../../../shared/features/channels/sending/driver.js';
import { signedUrl } from '../../../../shared/features/channels/types/dingtalk.js';
import { signature } from '../../../../shared/features/channels/types/feishu.js';
import { webhookHeaders } from '../../../../shared/features/channels/types/webhook.js';
import { temporaryFolder } from '../../../support/environment.js';
import { startTarget } from '../../../support/target.js';
import { sender } from './outgoing.js';

const webhookSecret = 'whsec_bWFkZS11cC10ZXN0LXNlY3JldC0zMi1ieXRlcy1vayE=';

it('signs as the services do', () => {
  expect(signedUrl('https://robot.example/send?access_token=t&sign=old', 'SECmade-up-test-secret', 1700000000004)).toBe(
    'https://robot.example/send?access_token=t&sign=NeoSSj8MlpzpA3O4%2BPpdQufd95nla9nvEa8%2FoP%2FaIqk%3D&timestamp=1700000000004',
  );
  expect(signature('made-up-test-secret', 1700000000).sign).toBe('qnquqjqg5A93Y5UAagO94q3XjqipmHmIJPdILcRgHO4=');
  expect(webhookHeaders('msg_test1', 1700000000, '{"type":"job.failed","data":{"id":1}}', webhookSecret)).toMatchObject(
    {
      'webhook-signature': 'v1,ka5KZa8HGVUii8kBcx4SNK4SzTwoI/J6noKAA+caAQQ=',
    },
  );
});

it.each([
  ['dingtalk', 200, '{"errcode":0,"errmsg":"ok"}', undefined],
  ['dingtalk', 200, '{"errcode":300001,"errmsg":"token is not exist"}', 'channel'],
  ['dingtalk', 200, '{"errcode":310000,"errmsg":"keywords not in content"}', 'message'],
  ['dingtalk', 200, '{"errcode":310000,"errmsg":"invalid timestamp"}', 'transient'],
  ['dingtalk', 200, '{"errcode":130101,"errmsg":"send too fast"}', 'throttled'],
  ['dingtalk', 200, '{"errcode":999,"errmsg":"new"}', 'transient'],
  ['dingtalk', 200, '<html>Sign in to this network</html>', 'transient'],
  ['dingtalk', 200, '{"errcode":660026,"errmsg":"sending too many messages per minute"}', 'throttled'],
  ['dingtalk', 502, '{"errcode":0}', 'unknown'],
  ['feishu', 504, '{"code":11232,"msg":"timeout"}', 'unknown'],
  ['wecom', 502, 'Bad Gateway', 'unknown'],
  ['slack', 504, '', 'unknown'],
  ['slack', 503, '', 'transient'],
  ['dingtalk', 302, '', 'channel'],
  ['feishu', 200, '{"code":0,"msg":"success"}', undefined],
  ['feishu', 400, '{"code":9499,"msg":"too many request"}', 'transient'],
  ['feishu', 400, '{"code":9499,"msg":"Bad Request"}', 'message'],
  ['feishu', 200, '{"code":19021,"msg":"sign match fail"}', 'channel'],
  ['wecom', 200, '{"errcode":0,"errmsg":"ok"}', undefined],
  ['wecom', 200, '{"errcode":45009,"errmsg":"api freq out of limit"}', 'throttled'],
  ['wecom', 200, '{"errcode":93000,"errmsg":"invalid webhook url"}', 'channel'],
  ['slack', 200, 'ok', undefined],
  ['slack', 200, '{}', 'transient'],
  ['slack', 400, 'invalid_payload', 'message'],
  ['slack', 410, 'channel_is_archived', 'channel'],
  ['slack', 429, 'rate_limited', 'throttled'],
  ['webhook', 204, '', undefined],
  ['webhook', 503, '', 'transient'],
  ['webhook', 410, '', 'channel'],
])('reads %s answering %i %s as %s', async (type, status, body, kind) => {
  const { url } = await startTarget((_call, response) => response.writeHead(status, { 'retry-after': '7' }).end(body));
  expect((await sender()({ type, url }))?.kind).toBe(kind);
});

it("sends a webhook that the standard's own library accepts, under one id", async () => {
  const { url, calls } = await startTarget();
  for (const _attempt of [1, 2]) await sender()({ type: 'webhook', url, secret: webhookSecret });
  expect(calls.map(({ headers }) => headers['webhook-id'])).toEqual(['msg_abc123', 'msg_abc123']);
  expect(new Webhook(webhookSecret).verify(calls[0].text, calls[0].headers)).toEqual({
    type: 'belfry.message',
    timestamp: '1970-01-01T00:00:00.000Z',
    data: { title: 'Hello', text: 'Text', mention: [] },
  });
});

it.each(['bWFkZS11cC10ZXN0LXNlY3JldC0zMi1ieXRlcy1vayE=', '0123456789abcdef0123456789abcdef'])(
  'signs with the secret %s, which has no whsec_, as that library reads it',
  async (secret) => {
    const { url, calls } = await startTarget();
    await sender()({ type: 'webhook', url, secret });
    expect(new Webhook(secret).verify(calls[0].text, calls[0].headers)).toMatchObject({ type: 'belfry.message' });
  },
);

it.each(['my secret!', 'hunter2', 'a-b_', 'whsec_', 'whsec_not base64'])(
  'sends no webhook under the secret %j',
  async (secret) => {
    const { url, calls } = await startTarget();
    expect(() => new Webhook(secret)).toThrow();
    expect([await sender()({ type: 'webhook', url, secret }), calls]).toEqual([
      { kind: 'channel', cause: expect.stringContaining('not base64') },
      [],
    ]);
  },
);

it("puts Feishu's signature in the body, and WeCom's type around it", async () => {
  const { url, calls } = await startTarget();
  await sender()({ type: 'feishu', url, secret: 's' });
  await sender()({ type: 'wecom', url });
  const [feishu, wecom] = calls.map(({ text }) => JSON.parse(text));
  expect(feishu).toMatchObject({ msg_type: 'post', ...signature('s', Number(feishu.timestamp)) });
  expect(Math.abs(feishu.timestamp - Date.now() / 1000)).toBeLessThan(3600);
  expect(wecom).toEqual({ msgtype: 'markdown', markdown: { content: '#### Hello\n\nText' } });
});

it('writes the same two files however often a message is sent', async () => {
  const folder = temporaryFolder();
  for (const _attempt of [1, 2]) await sender(folder)({ type: 'file', url: 'outbox' });
  const [html, text, ...others] = readdirSync(join(folder, 'outbox')).map((name) =>
    readFileSync(join(folder, 'outbox', name), 'utf8'),
  );
  expect([html, text, others]).toEqual([expect.stringContaining('>Hello</h1>'), 'Hello\n\nText\n', []]);
});

it("keeps a send's deadline through a garbage collection", async () => {
  setFlagsFromString('--expose-gc');
  const signal = abortingAfter(200, new AbortController().signal);
  await new Promise(setImmediate);
  runInNewContext('gc')();
  await once(signal, 'abort');
  expect(signal.reason.name).toBe('TimeoutError');
});
