import { canonicalJson, isRecord, parseJson } from '../../../../../schemas/json.js';
import { sql } from '../../sql.js';
import { addColumns, type Migration } from '../steps.js';

const templateFields = ['url', 'path', 'confirmUrl', 'headers', 'body'];

/** A Liquid template that gives this text. What comes before the first braces stays, so an address keeps its start. */
function asLiteral(text: string): string {
  // Only `endraw` can end the block early, so the block is closed and opened again in the middle of that word.
  const inRaw = (rest: string): string => rest.replace(/(\{%[^\w{]*end)(?=raw)/g, '$1{% endraw %}{% raw %}');
  return text.replace(/\{[{%].*/s, (rest) => `{% raw %}${inRaw(rest)}{% endraw %}`);
}

function withLiterals(value: unknown): unknown {
  if (typeof value === 'string') return asLiteral(value);
  if (Array.isArray(value)) return value.map(withLiterals);
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, withLiterals(member)]));
}

/**
 * The texts of `http` and `pool` jobs become templates, so braces that they hold are put in `raw`. A job's `added_hash`
 * stays: the `add` that a service repeats at each start then undoes neither this nor a later edit.
 */
export const templates: Migration = {
  allowsOlder: false,
  up: async (database) => {
    // Set with the new text, since the text alone cannot tell whether it was escaped before a crash.
    await addColumns(database, 'belfry_jobs', { braces_escaped: (table, name) => table.smallint(name) });
    const isToDo = sql`braces_escaped IS NULL AND (INSTR(definition, ${'{{'}) > 0 OR INSTR(definition, ${'{%'}) > 0)`;
    for (const { job } of await database.rows<{ job: string }>(sql`SELECT job FROM belfry_jobs WHERE ${isToDo}`)) {
      const [row] = await database.rows<{ definition: string }>(
        sql`SELECT definition FROM belfry_jobs WHERE job = ${job}`,
      );
      const definition = parseJson(row?.definition ?? '{}') as { handler?: string; params?: Record<string, unknown> };
      const { handler, params = {} } = definition;
      if (handler !== 'http' && handler !== 'pool') continue;
      for (const field of templateFields) if (field in params) params[field] = withLiterals(params[field]);
      await database.write(
        sql`UPDATE belfry_jobs SET definition = ${canonicalJson(definition)}, braces_escaped = 1 WHERE job = ${job}`,
      );
    }
  },
};
