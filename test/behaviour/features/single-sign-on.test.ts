import Fastify, { type FastifyInstance } from 'fastify';
import { expect, onTestFinished, test, vi } from 'vitest';
import { registerApi } from '../../../services/api/api.js';
import { purgeSessions } from '../../../shared/core/access/sessions.js';
import { countEndedRuns } from '../../../shared/features/stats/count-runs.js';
import { readSettings } from '../../../shared/platform/runtime/settings.js';
import type { TestEnvironment } from '../../support/environment.js';
import { startHttpProxy } from '../../support/http-proxy.js';
import { clientSecret, resigned, startIdentityProvider } from '../../support/identity-provider.js';
import { Rig } from '../../support/rig.js';

// Only text: the tests hand each request to the API themselves, as a proxy that strips the path would.
const home = 'https://ops.example.com/belfry';
const people = {
  ana: { email: 'ana@example.com', email_verified: true, groups: ['staff', 'billing'] },
  bo: { email: 'ana@example.com', email_verified: false, preferred_username: 'admin', groups: 'platform' },
  cy: { email: `${'c'.repeat(90)}@example.com`, groups: ['leads'] },
  di: { email: 'di@example.com', groups: ['Platform', 'sales'] },
  ed: { realm: { roles: [42] } },
};
const groups = [
  { group: 'platform', role: 'admin' },
  { group: 'leads', role: 'admin', prefixes: 'billing.' },
  { group: 'billing', role: 'operator', prefixes: ['billing.'], secrets: ['BILLING_*'] },
  { group: 'staff', role: 'viewer', secrets: '*' },
  { group: 42, role: 'viewer' },
];
const client = { BELFRY_OIDC_CLIENT_ID: 'belfry', BELFRY_OIDC_CLIENT_SECRET: clientSecret };
type Cookies = Record<string, string>;

async function setUp(configuration: object = {}) {
  const provider = await startIdentityProvider(people);
  provider.open(`${home}/sso/callback`, configuration);
  // The database judges the end of a session by its own clock.
  const rig = await Rig.open({ now: new Date().toISOString() });
  const warn = vi.spyOn(rig.runtime.log, 'warn');

  /** One more API on the same database. */
  const openApi = async (more: TestEnvironment = {}) => {
    const { signOn, outbound, publicUrl } = readSettings({
      ...client,
      BELFRY_OIDC_ISSUER: provider.issuer,
      BELFRY_OIDC_GROUPS: JSON.stringify(groups),
      BELFRY_PUBLIC_URL: `${home}/`,
      ...more,
    });
    const server = Fastify();
    onTestFinished(() => server.close());
    const runtime = { ...rig.runtime, settings: { ...rig.runtime.settings, signOn, outbound, publicUrl } };
    await registerApi(server, runtime, { token: 'test-token', isReady: () => true });
    return server;
  };
  const api = await openApi();

  const visit = async (server: FastifyInstance, url: string, cookies: Cookies = {}) => {
    const response = await server.inject({ url: url.replace(home, ''), cookies });
    const set = Object.fromEntries(response.cookies.map(({ name, value }) => [name, value]));
    return { location: String(response.headers.location), cookies: set, setCookie: response.headers['set-cookie'] };
  };
  const begin = async (login: string, { to = '/', via = api } = {}) => {
    const { location, cookies } = await visit(via, `/sso/start?${new URLSearchParams({ to })}`);
    return { answer: await provider.logIn(location, login), cookies };
  };
  const signIn = async (login: string, { to = '/', via = api } = {}) => {
    const { answer, cookies } = await begin(login, { to, via });
    return visit(via, answer.href, cookies);
  };
  const call = async ({ cookies }: { cookies: Cookies }, route: string, body: object = {}, via = api) => {
    const [method, url] = route.split(' ') as ['GET', string];
    const headers = { 'x-requested-with': 'belfry' };
    return (await via.inject({ method, url, cookies, headers, payload: JSON.stringify(body) })).json();
  };
  const expectRefusal = (
    { location, cookies }: { location: string; cookies: Cookies },
    word: string,
    cause: string,
  ) => {
    expect({ location, cookies }).toEqual({ location: `${home}/?sso=${word}`, cookies: {} });
    expect(warn.mock.lastCall?.[0]).toMatchObject({ cause: expect.stringContaining(cause) });
  };
  return { provider, rig, api, openApi, visit, begin, signIn, call, expectRefusal };
}

test('one API finishes what another began, and the first group in the map decides alone', async () => {
  const { openApi, visit, begin, call } = await setUp();
  const { answer, cookies } = await begin('ana', { to: '/runs?job=billing.a&key=%E4%B8%AD%26#log' });
  const ana = await visit(await openApi(), answer.href, cookies);
  expect(ana.location).toBe(`${home}/runs?job=billing.a&key=%E4%B8%AD%26#log`);
  expect(ana.setCookie).toContainEqual(
    `belfry_session=${ana.cookies.belfry_session}; Max-Age=28800; Path=/belfry; HttpOnly; Secure; SameSite=Strict`,
  );
  expect(await call(ana, 'GET /session')).toMatchObject({
    access: { name: 'sso/ana@example.com', role: 'operator', prefixes: ['billing.'], secrets: ['BILLING_*'] },
    signOnUrl: `${home}/sso/start`,
  });

  const using = (secret: string) => ({ handler: 'work', params: { key: `\${secret:${secret}}` } });
  expect(await call(ana, 'PUT /api/v1/jobs/billing.a', using('BILLING_KEY'))).toMatchObject({ key: 'billing.a' });
  expect((await call(ana, 'PUT /api/v1/jobs/billing.a', using('SHOP_KEY'))).detail).toContain("your group's secrets");
  expect((await call(ana, 'PUT /api/v1/jobs/shop.a', { handler: 'work' })).code).toBe('forbidden');
  expect((await call(ana, 'GET /api/v1/tokens')).detail).toBe(
    'The account "sso/ana@example.com" has the role operator, and this needs admin',
  );
  expect((await call(ana, 'GET /api/v1/tokens?language=zh')).detail).toContain('账号“sso/ana@example.com”的角色');
  const { items } = await call(ana, 'GET /api/v1/audit');
  expect(items.map(({ type }: { type: string }) => type)).not.toContain('sign-in');
});

test('an admin is named in the audit, and passes for neither the root, a token nor somebody else', async () => {
  const { signIn, call } = await setUp();
  const bo = await signIn('bo');
  const add = { id: 'once', type: 'add', job: 'a', actor: 'somebody', data: { handler: 'work' } };
  expect(await call(bo, 'POST /api/v1/commands', [add])).toMatchObject([{ ok: true, actor: 'sso/admin' }]);
  await call(bo, 'POST /api/v1/apply', { actor: 'somebody', jobs: [{ key: 'b', handler: 'work' }] });
  const { items } = await call(bo, 'GET /api/v1/audit');
  expect(items.map(({ actor }: { actor: string }) => actor)).toEqual(Array(3).fill('sso/admin'));
  expect(items.at(-1)).toMatchObject({ type: 'sign-in', data: { subject: 'bo', group: 'platform' } });
  expect((await call(bo, 'POST /api/v1/tokens', { name: 'sso/admin', role: 'viewer' })).code).toBe('invalid');
  const claim = { worker: 'w', requestId: 'r', handlers: ['work'], max: 1 };
  expect((await call(bo, 'POST /api/v1/attempts/claim', claim)).detail).toContain('cannot take runs');

  const cy = await signIn('cy');
  expect((await call(cy, 'POST /api/v1/tokens', { name: 'wide', role: 'viewer' })).code).toBe('forbidden');
  expect(await call(cy, 'POST /api/v1/tokens', { name: 'own', role: 'worker', prefixes: 'billing.' })).toMatchObject({
    createdBy: expect.stringMatching(/^sso\/c+…\w{8}$/),
    expiresAt: null,
  });
});

test('a team that has no token gets its charts, and keeps them overnight', async () => {
  const { rig, signIn, call } = await setUp();
  const { store } = rig.runtime;
  const ana = await signIn('ana');
  for (const job of ['billing.a', 'shop.a']) {
    await rig.add(job);
    await rig.send('run', job);
  }
  await rig.work();
  for (const wait of ['10s', '16h']) {
    await rig.pass(wait);
    await purgeSessions(store, rig.now);
    while (await countEndedRuns(store));
    const { points } = await call(ana, 'GET /api/v1/overview/activity?range=24h');
    expect(points.filter(({ succeeded }: { succeeded: number }) => succeeded > 0)).toMatchObject([{ succeeded: 1 }]);
  }
});

test('a session ends at sign-out, with its time, and with a change of the settings', async () => {
  const { rig, openApi, signIn, call } = await setUp();
  const [first, second] = [await signIn('bo'), await signIn('bo')];
  await call(first, 'DELETE /session');
  expect((await call(first, 'GET /api/v1/jobs')).status).toBe(401);
  expect((await call(second, 'GET /api/v1/jobs')).items).toEqual([]);

  const switchedOff = { BELFRY_OIDC_ISSUER: '', BELFRY_OIDC_CLIENT_ID: '', BELFRY_OIDC_CLIENT_SECRET: '' };
  for (const change of [{ BELFRY_OIDC_GROUPS: '{"group":"platform","role":"viewer"}' }, switchedOff])
    expect((await call(second, 'GET /api/v1/jobs', {}, await openApi(change))).status).toBe(401);

  rig.now -= 8 * 3_600_000 + 60_000;
  const old = await signIn('bo');
  expect([old.location, (await call(old, 'GET /api/v1/jobs')).status]).toEqual([`${home}/`, 401]);
});

test('somebody with no mapped group gets no session, and groups may lie in any claim of the ID token', async () => {
  const { openApi, signIn, call, expectRefusal } = await setUp({
    conformIdTokenClaims: false,
    clientAuthMethods: ['client_secret_basic'],
    features: { devInteractions: { enabled: false }, userinfo: { enabled: false } },
  });
  expectRefusal(await signIn('di'), 'no-group', 'sso/di@example.com is in no group');
  expectRefusal(await signIn('ed'), 'no-claim', 'BELFRY_OIDC_GROUPS_CLAIM');
  expectRefusal(await signIn('nobody'), 'denied', 'access_denied');
  const via = await openApi({ BELFRY_OIDC_GROUPS_CLAIM: 'realm.roles' });
  const { access } = await call(await signIn('ed', { via }), 'GET /session', {}, via);
  expect(access).toMatchObject({ name: 'sso/ed', role: 'viewer' });
});

test('a wrong state, code, nonce, audience, issuer, expiry or signature is refused', async () => {
  const { provider, api, visit, begin, signIn, expectRefusal } = await setUp();
  const [{ answer, cookies }, other] = [await begin('ana'), await begin('bo')];
  const withOther = (name: string, value: string | null) => {
    const changed = new URL(answer);
    changed.searchParams.set(name, String(value));
    return visit(api, changed.href, cookies);
  };
  expectRefusal(await withOther('state', other.answer.searchParams.get('state')), 'stale', 'state');
  expectRefusal(await visit(api, answer.href), 'stale', 'state');
  expectRefusal(await withOther('iss', `${provider.issuer}/other`), 'failed', '"iss"');
  // It was made for another PKCE challenge.
  expectRefusal(await withOther('code', other.answer.searchParams.get('code')), 'failed', 'invalid_grant');
  expect((await visit(api, answer.href, cookies)).cookies).toHaveProperty('belfry_session');
  expectRefusal(await visit(api, answer.href, cookies), 'failed', 'invalid_grant');

  provider.faults.changeIdToken = (token) => resigned(token, {});
  expect((await signIn('ana')).cookies).toHaveProperty('belfry_session');
  for (const [claim, value] of Object.entries({
    nonce: 'other',
    aud: 'other',
    iss: `${provider.issuer}/other`,
    exp: 1,
  })) {
    provider.faults.changeIdToken = (token) => resigned(token, { [claim]: value });
    expectRefusal(await signIn('ana'), 'failed', `"${claim}"`);
  }
  provider.faults.changeIdToken = (token) =>
    resigned(token, { groups: ['platform'] }).replace(/[^.]+$/, String(token.split('.')[2]));
  expectRefusal(await signIn('ana'), 'failed', 'signature');
});

test('the way back never leaves the console', async () => {
  const { signIn } = await setUp();
  for (const to of ['https://other.example/', '@other.example', '/../other', '/%2e%2e/other', '/a/..\\..\\other'])
    expect((await signIn('ana', { to })).location, to).toBe(`${home}/`);
  expect((await signIn('ana', { to: '//other.example' })).location).toBe(`${home}//other.example`);
});

test('the provider is reached under the outbound rules, and tokens work while it is down', async () => {
  const { provider, api, openApi, visit, begin, signIn, call, expectRefusal } = await setUp();
  const proxy = await startHttpProxy();
  const discoveryUrl = `${provider.issuer}/.well-known/openid-configuration`;
  const via = await openApi({ BELFRY_OUTBOUND_PROXY: proxy.url, BELFRY_OIDC_ISSUER: discoveryUrl });
  expect((await signIn('ana', { via })).cookies).toHaveProperty('belfry_session');
  // The discovery document for each step, then the token, the keys and the user's claims.
  expect(proxy.asked).toEqual(Array(5).fill(new URL(provider.issuer).host));
  const denying = await openApi({ BELFRY_OUTBOUND_DENY: '127.0.0.1' });
  expectRefusal(await visit(denying, '/sso/start'), 'unreachable', 'BELFRY_OUTBOUND_DENY');
  const wrongSecret = await openApi({ BELFRY_OIDC_CLIENT_SECRET: 'wrong' });
  expectRefusal(await signIn('ana', { via: wrongSecret }), 'failed', 'invalid_client');

  const [ana, { answer, cookies }] = [await signIn('ana'), await begin('bo')];
  await provider.close();
  expectRefusal(await visit(api, answer.href, cookies), 'unreachable', 'ECONNREFUSED');
  expectRefusal(await visit(api, '/sso/start'), 'unreachable', 'ECONNREFUSED');
  expect((await call(ana, 'GET /api/v1/jobs')).items).toEqual([]);
  expect((await call({ cookies: {} }, 'POST /session', { token: 'test-token' })).access.name).toBe('admin');
});

test('a provider that names another issuer is refused', async () => {
  const { provider, api, visit, expectRefusal } = await setUp();
  provider.faults.statedIssuer = `${provider.issuer}/other`;
  expectRefusal(await visit(api, '/sso/start'), 'failed', `its issuer is ${provider.issuer}/other`);
});

test.each<[TestEnvironment, string]>([
  [{ BELFRY_OIDC_CLIENT_SECRET: ' ' }, 'BELFRY_OIDC_CLIENT_SECRET: is required'],
  [{ BELFRY_OIDC_ISSUER: 'http://id.example.com' }, 'BELFRY_OIDC_ISSUER: must start with https://'],
  [{ BELFRY_OIDC_SESSION: '8d' }, 'BELFRY_OIDC_SESSION: must be at most 7d'],
  [{ BELFRY_OIDC_GROUPS: 'ops=admin' }, 'BELFRY_OIDC_GROUPS: is not valid JSON'],
  [{ BELFRY_OIDC_GROUPS: '[{"group":"a","role":"worker"}]' }, '0.role: must be one of viewer, operator, admin'],
  [{ BELFRY_OIDC_GROUPS: '[{"group":"a","role":"admin","prefix":"a."}]' }, '0.prefix: is not a known field'],
  [{ BELFRY_OIDC_GROUPS: '[{"group":"a","role":"admin","prefixes":[]}]' }, '0.prefixes: must not be empty'],
  [{ BELFRY_OIDC_GROUPS: '[{"group":"a","role":"admin"},{"group":"a","role":"viewer"}]' }, '1.group: is in the list'],
  [
    { BELFRY_MYSQL_URL: 'mysql://db/belfry', BELFRY_KAFKA_BROKERS: 'kafka:9092', BELFRY_REDIS_URL: 'redis://redis' },
    'BELFRY_PUBLIC_URL: is required',
  ],
])('the setting %o is refused', (wrong, message) => {
  expect(() => readSettings({ ...client, BELFRY_OIDC_ISSUER: 'https://id.example.com', ...wrong })).toThrow(message);
});
