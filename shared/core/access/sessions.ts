import type { Access } from '../../../schemas/token.js';
import { sql } from '../../platform/store/sql.js';
import type { Database, Store } from '../../platform/store/store.js';
import { Table } from '../../platform/store/table.js';
import { rootAccess } from './access.js';
import { activeTokenById, hashOfSecret, randomSecret } from './tokens.js';

interface SessionRow {
  secretHash: string;
  /** Null for BELFRY_TOKEN. */
  tokenId: number | null;
  expiresAt: number;
}

const sessionsTable = new Table<SessionRow>({
  name: 'belfry_sessions',
  primaryKey: 'secretHash',
  fields: ['secretHash', 'tokenId', 'expiresAt'],
});

export const sessionLength = 7 * 86_400_000;

/** What a browser's cookie stands for. A session never outlives its token. */
export class Sessions {
  constructor(
    private readonly store: Store,
    private readonly rootToken: string,
  ) {}

  /** Answers the secret for the cookie. */
  async open({ id }: Access): Promise<string> {
    const secret = randomSecret();
    const [ofNamed, ofRoot] = this.hashesOf(secret);
    const expiresAt = (await this.store.now()) + sessionLength;
    const holder = id === null ? { secretHash: ofRoot, tokenId: null } : { secretHash: ofNamed, tokenId: Number(id) };
    await sessionsTable.insert(this.store, [{ ...holder, expiresAt }]);
    return secret;
  }

  async accessOf(secret: string): Promise<Access | undefined> {
    const [session] = await sessionsTable.select(
      this.store,
      sql`WHERE secret_hash IN (${this.hashesOf(secret)}) AND expires_at > ${this.store.dialect.now}`,
    );
    return session && (session.tokenId === null ? rootAccess : activeTokenById(this.store, session.tokenId));
  }

  close(secret: string): Promise<void> {
    return sessionsTable.delete(this.store, this.hashesOf(secret));
  }

  /** The root's sessions are stored under its token too, so that changing BELFRY_TOKEN ends them. */
  private hashesOf(secret: string): [string, string] {
    return [hashOfSecret(`named ${secret}`), hashOfSecret(`root ${secret} ${this.rootToken}`)];
  }
}

export async function purgeSessions(database: Database, now: number): Promise<void> {
  await sessionsTable.deleteFound(database, sql`WHERE expires_at < ${now} LIMIT 500`);
}
