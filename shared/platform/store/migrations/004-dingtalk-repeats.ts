import { sql } from '../sql.js';
import type { Migration } from './steps.js';

/** A channel's job holds the default `onUnknown` of its type, and DingTalk's is now `retry`. */
export const dingtalkRepeats: Migration = {
  allowsOlder: true,
  up: async (database) => {
    const channels = await database.rows<{ job: string; definition: string }>(
      sql`SELECT job, definition FROM belfry_jobs WHERE job LIKE 'belfry.deliver.%'`,
    );
    for (const { job, definition } of channels) {
      const { params } = JSON.parse(definition) as { params?: { type?: string; onUnknown?: string } };
      if (params?.type !== 'dingtalk' || params.onUnknown) continue;
      const changed = definition.replace('"onUnknown":"confirm"', '"onUnknown":"retry"');
      await database.write(
        sql`UPDATE belfry_jobs SET definition = ${changed} WHERE job = ${job} AND definition = ${definition}`,
      );
    }
  },
};
