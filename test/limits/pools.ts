import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { temporaryFolder } from '../support/environment.js';
import { belfry, type Product } from '../support/product.js';
import { accepted, bothSides, refused } from './requests.js';
import { type Cases, MiB, many } from './table.js';

const members = (count: number) => many(count, (index) => `http://127.0.0.1:1/${index}`);

export const poolCases: Cases<Product> = {
  "Members of a pool; a member's `weight`": async ([most, weight], server) => {
    await bothSides(server, [weight, 1e9], /at most/, (size) => [
      'POST',
      '/pools/a/members',
      { url: members(1)[0], weight: size },
    ]);
    await bothSides(server, [most, 5000], /at most/, (size) => ['PUT', '/pools/a', { members: members(size) }]);
    await refused(server, ['POST', '/pools/a/members', { url: 'http://127.0.0.1:2' }], /at most/);
    await server.call('DELETE', '/pools/a');
  },
  Pools: async ([most], server) => {
    await accepted(server, [
      'POST',
      '/apply',
      { pools: many(most, (index) => ({ name: `p${index}`, members: members(1) })) },
    ]);
    await refused(server, ['POST', '/pools/more/members', { url: 'http://127.0.0.1:2' }], /at most/);
  },
  'A file to import; its jobs': async ([size, jobs]) => {
    const path = join(temporaryFolder(), 'crontab');
    const tried = async (text: string) => {
      writeFileSync(path, text);
      return (await belfry({}, 'import', 'crontab', path, '--json')).stderr;
    };
    const line = '@daily sync\n';
    expect(await tried(line.repeat(jobs).padEnd(size, '#'))).toContain(`Imported ${jobs} jobs`);
    expect(await tried(line.repeat(100 * jobs))).toMatch(/over \d+ jobs/);
    expect(await tried(line.padEnd(size + 1))).toContain(`over ${size / MiB} MiB`);
  },
};
