import type { BenchDatabase } from '../database.js';
import type { Sizes } from '../sizes.js';
import { runTrial } from '../trial.js';
import { cluster } from './cluster.js';

const day = 86_400_000;
const rowsPerStatement = 100_000;
const runsPerEnding = 10;
const digits = `(${Array.from({ length: 10 }, (_, digit) => `SELECT ${digit} AS d`).join(' UNION ALL ')})`;
const numbers = `SELECT a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d AS n
                 FROM ${['a', 'b', 'c', 'e', 'f'].map((alias) => `${digits} AS ${alias}`).join(', ')}`;

/** Tables as they stand after months of use. The rows are copies, made in SQL, of rows that Belfry itself wrote. */
export class LoadedTables {
  private copies = 0;

  constructor(
    readonly database: BenchDatabase,
    private readonly sizes: Sizes,
  ) {}

  async fill(): Promise<void> {
    const { database, sizes } = this;
    await runTrial(cluster(undefined, database), 1, async ({ session }) => {
      await session.addCrons(['model'], `0 0 ${(new Date().getUTCHours() + 12) % 24} * * *`);
      await session.setTimers([{ key: 'model', at: Date.now() + day }]);
    });
    await database.run('CREATE TABLE models AS SELECT * FROM belfry_runs');
    await this.copy('belfry_jobs', `belfry_jobs WHERE job = 'model'`, sizes.loadedJobs, (n) => ({
      job: this.jobOf(n),
      definition: `REPLACE(definition, 'model', ${this.jobOf(n)})`,
      keywords: `REPLACE(keywords, 'model', ${this.jobOf(n)})`,
    }));
    await this.copy('belfry_runs', `models WHERE state = 'scheduled'`, sizes.loadedTimers, (n) => ({
      run_key: `CONCAT('order-', ${n})`,
      due_at: `due_at + ${n}`,
      scheduled_for: `scheduled_for + ${n}`,
    }));
    // Every job has a timer too, and so a lane with a head.
    await this.copy('belfry_runs', `models WHERE state = 'scheduled'`, sizes.loadedJobs, (n) => ({
      job: this.jobOf(n),
      lane: this.jobOf(n),
    }));
    await this.copy('belfry_heads', 'belfry_heads', sizes.loadedJobs, (n) => ({
      job: this.jobOf(n),
      lane: this.jobOf(n),
    }));
    await database.run(
      `INSERT INTO belfry_queue (lane_name, ready_at, run_id)
       SELECT lane, due_at, id FROM belfry_runs WHERE id > (SELECT MAX(id) FROM models)`,
    );
  }

  /** How many runs are past their retention. */
  countOld(): Promise<number> {
    const isOld = `state = 'succeeded' AND due_at < ${Date.now() - 30 * day}`;
    return this.database.number(`SELECT COUNT(*) FROM belfry_runs WHERE ${isOld}`);
  }

  /** Makes up for the old runs that have been purged. */
  async topUp(): Promise<void> {
    const missing = this.sizes.loadedHistory - (await this.countOld());
    const last = await this.database.number('SELECT MAX(id) FROM belfry_runs');
    await this.copy('belfry_runs', `models WHERE state = 'succeeded'`, missing, (n) => ({
      job: this.jobOf(n),
      run_key: `CONCAT('order-', ${n})`,
      ...Object.fromEntries(
        ['due_at', 'scheduled_for', 'finished_at'].map((time) => [time, `${time} - ${40 * day} + ${n}`]),
      ),
    }));
    // They are too old for the statistics, so they need no counts.
    await this.database.run(
      `INSERT INTO belfry_endings (ended_at, size, run_ids, counts)
       SELECT MAX(finished_at), COUNT(*), JSON_ARRAYAGG(id), '[]' FROM belfry_runs WHERE id > ${last} GROUP BY id DIV ${runsPerEnding}`,
    );
    await this.database.run('ANALYZE TABLE belfry_jobs, belfry_runs, belfry_queue, belfry_heads, belfry_endings');
  }

  private jobOf(n: string): string {
    return `CONCAT('team', ${n} % 10, '.job', ${n} % ${this.sizes.loadedJobs})`;
  }

  /** `changes` gives the columns that differ from the model's, from SQL for a number that no other copy has. */
  private async copy(
    table: string,
    model: string,
    count: number,
    changes: (n: string) => Record<string, string>,
  ): Promise<void> {
    const columns = (await this.database.columns(table)).filter((name) => name !== 'id');
    for (let left = count; left > 0; left -= rowsPerStatement) {
      const size = Math.min(left, rowsPerStatement);
      const changed = changes(`(n + ${this.copies})`);
      this.copies += size;
      await this.database.run(
        `INSERT INTO ${table} (${columns}) SELECT ${columns.map((column) => changed[column] ?? column)}
         FROM (${numbers}) AS numbers, (SELECT * FROM ${model}) AS model WHERE n < ${size} ORDER BY n`,
      );
    }
  }
}
