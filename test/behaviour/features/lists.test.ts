import Fastify from 'fastify';
import { expect, it, onTestFinished } from 'vitest';
import { registerApi } from '../../../services/api/api.js';
import { purgeHistory } from '../../../services/scheduler/maintenance.js';
import { listExists } from '../../../shared/features/subscribers/lists.js';
import { findSubscriber, subscribedTo } from '../../../shared/features/subscribers/subscribers.js';
import { unsubscribePath, unsubscribeToken } from '../../../shared/features/subscribers/unsubscribe-token.js';
import { Rig } from '../../support/rig.js';

const [ana, bo, cy] = ['ana@example.com', 'bo@example.com', 'cy@example.com'];

async function opened() {
  const rig = await Rig.open();
  const { store } = rig.runtime;
  const server = Fastify();
  onTestFinished(() => server.close());
  await registerApi(server, rig.runtime, { token: 'test-token', isReady: () => true });
  const call = async (method: 'GET' | 'POST' | 'PUT' | 'DELETE', path: string, payload?: object | string) =>
    (
      await server.inject({ method, url: `/api/v1${path}`, payload, headers: { authorization: 'Bearer test-token' } })
    ).json();
  const load = (...lines: string[]) => call('POST', '/lists/internal/subscribers', lines.join('\n'));
  const linkOf = async (email: string) => {
    const url = `${unsubscribePath}/${await unsubscribeToken(store, await findSubscriber(store, 'internal', email))}`;
    return async (method: 'GET' | 'POST', language = 'en') =>
      (await server.inject({ method, url, headers: { 'accept-language': language } })).body;
  };
  return { rig, store, call, load, linkOf };
}

it('takes the opt-outs and names of a second import, and brings back nobody', async () => {
  const { call, load } = await opened();
  expect(await load('email,name', `${ana},Anna`, `${bo},Bo`)).toMatchObject({ added: 2, isNewList: true });
  expect(await load('email,name,subscribed', `${ana},Ana,yes`, `${bo},,no`, `${cy},Cy,no`, `${cy},,yes`)).toMatchObject(
    {
      added: 0,
      known: 2,
      left: 0,
      optedOut: 2,
      unsubscribed: 1,
      renamed: 1,
      isNewList: false,
    },
  );
  expect(await load(ana, bo, cy)).toMatchObject({ added: 0, known: 1, left: 2, renamed: 0 });
  expect((await call('GET', '/lists/internal/subscribers')).items).toMatchObject([
    { name: 'Ana', state: 'subscribed' },
    { name: 'Bo', state: 'left' },
    { name: 'Cy', state: 'left' },
  ]);
});

it('bars an address before it is on a list, and before there is a list, without making one', async () => {
  const { store, call, load } = await opened();
  const bar = (email: string) => call('DELETE', `/lists/internal/subscribers/${email}`);
  expect(await bar(bo)).toMatchObject({ state: 'removed', previousState: null, listExists: false });
  expect([await listExists(store, 'internal'), (await call('GET', '/lists')).items]).toEqual([false, []]);
  await expect(subscribedTo(store, 'internal')).rejects.toMatchObject({ code: 'not-found' });
  expect(await load(ana, bo)).toMatchObject({ added: 1, left: 1 });
  expect(await bar(cy)).toMatchObject({ previousState: null, listExists: true });
  expect(await bar(ana)).toMatchObject({ previousState: 'subscribed', listExists: true });
  expect(await load(cy)).toMatchObject({ added: 0, left: 1 });
  expect(await subscribedTo(store, 'internal')).toEqual([]);
});

it('deletes a list, and remembers those who left before or after', async () => {
  const { store, call, load, linkOf } = await opened();
  await load(`Ana,${ana}`, `Bo,${bo}`, `Cy,${cy}`);
  const [bosLink, cysLink] = [await linkOf(bo), await linkOf(cy)];
  await bosLink('POST');
  expect(await call('DELETE', '/lists/internal')).toMatchObject({ subscribed: 2, left: 1 });
  expect((await call('GET', '/audit')).items[0]).toMatchObject({
    type: 'delete-list',
    before: { name: 'internal', subscribed: 2 },
    after: null,
  });
  expect((await call('GET', '/lists')).items).toEqual([]);
  expect(await call('GET', '/lists/internal/subscribers')).toMatchObject({ status: 404 });
  expect(await call('DELETE', '/lists/internal')).toMatchObject({ status: 404 });
  expect(await findSubscriber(store, 'internal', ana)).toMatchObject({ name: '', state: 'deleted' });

  expect(await cysLink('GET')).toContain('<form');
  await cysLink('POST');
  expect(await listExists(store, 'internal')).toBe(false);
  expect(await load(ana, bo, cy)).toMatchObject({ added: 1, left: 2, isNewList: true });
  expect(await subscribedTo(store, 'internal')).toEqual([ana]);
});

it("forgets a deleted list's subscribers after 60 days, but not those who left", async () => {
  const { rig, store, call, load } = await opened();
  await load(`${ana},subscribed`, `${bo},unsubscribed`);
  await call('DELETE', '/lists/internal');
  const keptAfter = async (days: number) => {
    await rig.pass(`${days}d`);
    await purgeHistory(rig.runtime);
    return Promise.all([ana, bo].map(async (email) => (await findSubscriber(store, 'internal', email))?.state));
  };
  expect(await keptAfter(59)).toEqual(['deleted', 'left']);
  expect(await keptAfter(2)).toEqual([undefined, 'left']);
});

it('shows readers the title of a list, as text, and never its name', async () => {
  const { call, load, linkOf } = await opened();
  await load(ana);
  const link = await linkOf(ana);
  expect(await link('GET')).toContain(`Stop sending these mails to ${ana}?`);
  expect(await link('GET', 'zh-CN')).toContain('发送此类邮件？');
  expect(await call('PUT', '/lists/internal', { title: '<b>\n早报' })).toMatchObject({
    title: '<b> 早报',
    subscribed: 1,
  });
  await load(bo);
  expect(await link('POST')).toContain('no more of “&lt;b&gt; 早报”');
  expect(await call('PUT', '/lists/internal', {})).toMatchObject({ title: null });
  expect(await link('GET')).not.toContain('internal');
});
