import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Reader } from '../guides/reader.js';
import { clientSecret, resigned, startIdentityProvider } from '../support/identity-provider.js';
import { Visitor } from './visitor.js';

const people = {
  ana: { email: 'ana@example.com', groups: ['staff', 'billing'] },
  di: { email: 'di@example.com', groups: ['sales'] },
};

test('follow the guide, be refused and told why, sign in and come back to the page, and use a token in an outage', async () => {
  // To the browser this address is another site, as a real provider is, so the cookies' SameSite counts.
  const provider = await startIdentityProvider(people, '127.0.0.2');
  const reader = Reader.forTest({ 'https://id.example.com': provider.issuer, 'the-client-secret': clientSecret });
  const read = (name: string) => readFileSync(join(reader.folder, '.belfry', name), 'utf8').trim();
  // So Belfry starts while its provider is down.
  await reader.follow('docs/guides/single-sign-on.md', async () => provider.open(`${read('url')}/sso/callback`));
  const url = read('url');
  const visitor = await Visitor.open({ url }, { viewport: { width: 375, height: 720 } });
  const { page, faults } = visitor;
  const check = async (step: string, words: string) => {
    await visitor.sees(words);
    faults.push(...faults.splice(0).filter((fault) => !fault.startsWith(provider.issuer)));
    await visitor.audit(step);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `sso-${step}.png`) });
  };
  const logIn = async (login: string) => {
    await page.context().clearCookies({ domain: '127.0.0.2' });
    await visitor.follow('Use single sign-on');
    await page.getByLabel('Login').fill(login);
    await visitor.press('Continue');
  };

  await visitor.visit('/runs?state=failed');
  await logIn('di');
  await check('no-group', 'None of your groups has access');
  await visitor.press('中文');
  await check('chinese', '你所在的用户组都没有');
  await visitor.press('English');
  provider.faults.changeIdToken = (token) => resigned(token, { aud: 'another-client' });
  await logIn('ana');
  await visitor.sees('Single sign-on failed');
  provider.faults.changeIdToken = undefined;

  await logIn('ana');
  await visitor.heading('Runs').waitFor();
  expect([page.url(), await page.evaluate(() => document.cookie)]).toEqual([`${url}/runs?state=failed`, '']);
  await visitor.visit('/audit');
  await visitor.heading('Audit').waitFor();
  await visitor.press('sso/ana@example.com');
  await visitor.sees('Operator · billing.');
  await page.getByRole('menuitem', { name: 'Sign out' }).click();

  await provider.close();
  await visitor.follow('Use single sign-on');
  await check('down', 'cannot reach your identity provider');
  await page.getByLabel('Token').fill(read('token'));
  await visitor.press('Sign in');
  // Only an admin is shown who signed in.
  await check('audit', 'sso/ana@example.com');

  await page.context().clearCookies();
  await page.evaluate(() => dispatchEvent(new Event('visibilitychange')));
  await visitor.sees('Your session has ended');
  expect(await page.getByRole('link').allTextContents()).toEqual(['Use single sign-on']);
  expect(await page.getByRole('alert').count()).toBe(0);
});
