import { type Sql, sql } from './sql.js';
import { type Database, StoreError, type Written } from './store.js';

/** Characters. It keeps a pipeline far under any `max_allowed_packet`. */
const mostHeld = 200_000;

function weigh({ text, values }: Sql): number {
  let weight = text.length;
  for (const value of values) weight += typeof value === 'string' || Buffer.isBuffer(value) ? value.length : 16;
  return weight;
}

/** One connection. */
export interface Link extends Database {
  /** Sends statements in one round trip, up to the first that fails, and answers the rows of the last. */
  together?: ((statements: Sql[]) => Promise<unknown[]>) | undefined;
}

/** For a step that carries nobody's values, so that no row can be to blame, whatever the error. */
export function asStoreError(error: Error): never {
  throw error instanceof StoreError ? error : new StoreError(error.message);
}

/** The statements of one transaction. A round trip costs more than a small write, so such writes go with the next read or the commit. */
export class Pipeline {
  private readonly held: Sql[] = [];
  private weight = 0;
  /** Kept, since the caller that gets a held statement's error cannot know that the transaction has lost a write. */
  private failure: unknown;

  constructor(private readonly link: Link) {}

  readonly rows = async <Row>(statement: Sql): Promise<Row[]> =>
    this.isClear ? this.link.rows<Row>(statement) : ((await this.flush(statement)) as Row[]);

  /** Goes alone, so that an error is known to be its own. */
  readonly write = async (statement: Sql): Promise<Written> => {
    if (!this.isClear) await this.flush();
    return this.link.write(statement);
  };

  readonly execute = async (statement: Sql): Promise<unknown> => {
    if (!this.link.together) return this.write(statement);
    this.weight = (this.held.length > 0 ? this.weight : 0) + weigh(statement);
    return this.weight > mostHeld ? this.write(statement) : this.held.push(statement);
  };

  async commit(): Promise<void> {
    await (this.isClear ? this.link.write(sql`COMMIT`).catch(asStoreError) : this.flush(sql`COMMIT`));
  }

  private get isClear(): boolean {
    return this.held.length === 0 && this.failure === undefined;
  }

  private async flush(...more: Sql[]): Promise<unknown> {
    if (this.failure !== undefined) throw this.failure;
    try {
      return await this.link.together?.([...this.held.splice(0), ...more]);
    } catch (error) {
      this.failure = error;
      throw error;
    }
  }
}
