import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { canonicalJson, stringifyJson } from '../../../schemas/json.js';
import { hashOf } from '../../../shared/base/hash.js';
import { definitionOf, withDefaults } from '../../../shared/core/jobs/job-row.js';
import { readJob } from '../../../shared/core/jobs/read-jobs.js';
import { tryJob } from '../../../shared/core/jobs/try-job.js';
import { migrate } from '../../../shared/platform/store/migrate.js';
import { type Sql, sql } from '../../../shared/platform/store/sql.js';
import { Rig } from '../../support/rig.js';

const url = 'http://127.0.0.1:1';

/** Jobs as an `add` stored them before they had templates, migrated with a crash after every write. */
async function upgraded(jobs: Record<string, { handler: string; params: object }>) {
  const rig = await Rig.open();
  const { store } = rig.runtime;
  for (const [key, job] of Object.entries(jobs)) {
    await rig.add(key);
    const definition = { key, ...job };
    await store.write(
      sql`UPDATE belfry_jobs SET definition = ${canonicalJson(definition)}, added_hash = ${hashOf(withDefaults(definition))}
          WHERE job = ${key}`,
    );
  }
  await store.write(sql`DELETE FROM belfry_schema WHERE version >= 5`);
  const { whileMigrating } = store;
  const sent = new Set<string>();
  vi.spyOn(store, 'whileMigrating').mockImplementation((work) =>
    whileMigrating.call(store, (database) => {
      const write = async (statement: Sql) => {
        const written = await database.write(statement);
        if (sent.has(stringifyJson(statement))) return written;
        sent.add(stringifyJson(statement));
        throw new Error('crash');
      };
      return work({ ...database, write });
    }),
  );
  for (let [isDone, crashes] = [false, 0]; !isDone; crashes++) {
    expect(crashes).toBeLessThan(50);
    isDone = await migrate(store).then(Boolean, (error) => void expect(error.message).toBe('crash'));
  }
  return {
    rig,
    request: async (key: string) => (await tryJob(rig.runtime, key, {})).request,
    definition: async (key: string) => definitionOf(await readJob(store, key)),
  };
}

it('a stored job sends the braces that it always sent, and can be saved again as it now reads', async () => {
  const parts = fc.constantFrom(
    '{{',
    '}}',
    '{%',
    '%}',
    '{',
    '-',
    ' ',
    '\n',
    'raw',
    'endraw',
    '{% endraw %}',
    'key',
    '"',
  );
  const texts = fc.sample(fc.string({ unit: parts, maxLength: 12 }), { numRuns: 500, seed: 1 });
  const body = { id: 9007199254740993n, texts: [...texts, '{% raw %}{{ a }}{% endraw %}'], '{{ name }}': null };
  const shared = { headers: { A: `{{ \${secret:A} }}`, B: 5 }, confirmUrl: `${url}/{%7B}` };
  const notify = { handler: 'notify', params: { channel: 'ops', text: '{{ key }}' } };
  const { rig, request, definition } = await upgraded({
    call: { handler: 'http', params: { url: `${url}/{{id}}?a={{ b`, body, ...shared } },
    pooled: { handler: 'pool', params: { pool: 'p', path: '{{x}}', routing: 'consistent-hash', hashKey: '{{ key }}' } },
    notify,
    own: { handler: 'own', params: { url: '{{ a }}' } },
  });
  const sent = await request('call');
  expect(sent).toMatchObject({ ...shared, headers: { ...shared.headers, B: '5' }, url: `${url}/{{id}}?a={{ b` });
  expect(sent?.body).toBe(canonicalJson(body));
  expect(await request('pooled')).toMatchObject({ url: '/{{x}}' });
  expect((await definition('pooled')).params).toMatchObject({
    path: '{% raw %}{{x}}{% endraw %}',
    hashKey: '{{ key }}',
  });
  expect([await definition('notify'), await definition('own')]).toMatchObject([notify, { params: { url: '{{ a }}' } }]);
  expect(await rig.apply({ jobs: [await definition('call'), await definition('pooled')] })).toMatchObject({
    jobs: [{ change: 'unchanged' }, { change: 'unchanged' }],
  });
});

it('an add that a service repeats at its start does not turn them into a template, and a deliberate save does', async () => {
  const [valid, stray] = ['{{ key }}', '{{ name }}'].map((body) => ({ handler: 'http', params: { url, body } }));
  const { rig, request } = await upgraded({ valid, stray });
  expect(await rig.send('add', 'valid', valid)).toMatchObject({ changed: false });
  expect((await rig.try('add', 'stray', stray)).error?.message).toContain('{% raw %}');
  expect([await request('valid'), await request('stray')]).toMatchObject([
    { body: '{{ key }}' },
    { body: '{{ name }}' },
  ]);
  await rig.apply({ jobs: [{ key: 'valid', ...valid }] });
  expect(await request('valid')).toMatchObject({ body: 'sample' });
});
