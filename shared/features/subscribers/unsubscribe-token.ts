import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { sql } from '../../platform/store/sql.js';
import type { Store } from '../../platform/store/store.js';
import { type SubscriberRow, subscribersTable } from './subscribers.js';

export const unsubscribePath = '/unsubscribe';

const keys = new WeakMap<Store, string>();

/** Made once and kept in the database, so that links outlive restarts and changes of the admin token. */
async function signingKey(store: Store): Promise<string> {
  const key =
    keys.get(store) ??
    (await store.transaction(async ({ rows, write }) => {
      const [stored] = await rows<{ secret: string }>(
        sql`SELECT secret FROM belfry_signing_keys WHERE purpose = 'unsubscribe'`,
      );
      const secret = stored?.secret ?? randomBytes(32).toString('hex');
      if (!stored)
        await write(sql`INSERT INTO belfry_signing_keys (purpose, secret) VALUES ('unsubscribe', ${secret})`);
      return secret;
    }));
  keys.set(store, key);
  return key;
}

/** Names the subscriber without showing the address, since links end up in logs. */
export async function unsubscribeToken(store: Store, { id, list, email }: SubscriberRow): Promise<string> {
  const signature = createHmac('sha256', await signingKey(store)).update(`${id} ${list} ${email}`);
  return `${id}-${signature.digest('hex').slice(0, 32)}`;
}

export async function subscriberOfToken(store: Store, token: string): Promise<SubscriberRow | undefined> {
  const [, id] = /^([1-9]\d{0,14})-[\da-f]{32}$/.exec(token) ?? [];
  const [row] = id ? await subscribersTable.selectByKeys(store, [Number(id)]) : [];
  return row && timingSafeEqual(Buffer.from(await unsubscribeToken(store, row)), Buffer.from(token)) ? row : undefined;
}
