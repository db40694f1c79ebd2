import { z } from 'zod';
import { messageOf } from '../../schemas/errors.js';
import { parse } from '../../schemas/fields.js';
import { limits } from '../../schemas/limits.js';
import { readMysqlAddress } from '../../shared/platform/store/mysql-address.js';
import { mysqlFixes } from '../../shared/platform/store/mysql-errors.js';

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');
const number = z.coerce.number().default(0);

const jobSchema = z.object({
  id: z.int(),
  job_group: z.int(),
  job_desc: text,
  author: text,
  alarm_email: text,
  schedule_type: z.string(),
  schedule_conf: text,
  misfire_strategy: text,
  executor_route_strategy: text,
  executor_handler: text,
  executor_param: text,
  executor_block_strategy: text,
  executor_timeout: number,
  executor_fail_retry_count: number,
  glue_type: text,
  child_jobid: text,
  trigger_status: number,
  trigger_next_time: number,
});
export type XxlJob = z.infer<typeof jobSchema>;

const groupSchema = z.object({ id: z.int(), app_name: text, address_type: number, address_list: text });
export type XxlGroup = z.infer<typeof groupSchema>;

export interface XxlTables {
  jobs: XxlJob[];
  groups: XxlGroup[];
  /** By the database's clock. */
  now: number;
}

const queryTimeout = 30_000;

/** Reads one consistent state, in a transaction that cannot write. */
export async function readXxlTables(address: string, password: string | undefined): Promise<XxlTables> {
  const uri = address.trim().replace(/^jdbc:/i, '');
  const options = /^mysql:\/\//i.test(uri) && URL.canParse(uri) ? readMysqlAddress(uri) : undefined;
  if (!options?.user) throw new Error('The source must be an address such as mysql://user:password@host:3306/xxl_job');
  const { createConnection } = await import('mysql2/promise');
  const connection = await createConnection({ ...options, password: options.password ?? password }).catch(
    (error: unknown) => {
      const fault = `The database at ${options.host}:${options.port} cannot be reached (${messageOf(error)})`;
      const fix = mysqlFixes[(error as { code?: string }).code ?? ''];
      throw new Error(fix ? `${fault}. ${fix}` : fault);
    },
  );
  const rows = async (sql: string): Promise<unknown> => (await connection.query({ sql, timeout: queryTimeout }))[0];
  const select = async <Row>(table: string, schema: z.ZodObject & z.ZodType<Row>): Promise<Row[]> =>
    parse(
      z.array(schema),
      await rows(`SELECT ${Object.keys(schema.shape)} FROM ${table} ORDER BY id LIMIT ${limits.jobsPerFile + 1}`),
    );
  try {
    await rows('START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY');
    const [{ now }] = (await rows('SELECT UNIX_TIMESTAMP() * 1000 AS now')) as [{ now: number }];
    return {
      now: Number(now),
      jobs: await select('xxl_job_info', jobSchema),
      groups: await select('xxl_job_group', groupSchema),
    };
  } catch (error) {
    throw new Error(`The tables of XXL-JOB 2.3 to 3.4 cannot be read there (${messageOf(error)})`);
  } finally {
    connection.destroy();
  }
}
