import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { startServer } from '../product/server.js';
import { temporaryFolder } from '../support/environment.js';
import { belfry, projectRoot } from '../support/product.js';

// Real files, read where they lie. Their jobs stay stopped, and no runner here would take them.

interface Expected {
  style?: string;
  error?: string;
  jobs: Record<string, unknown>[];
}

const overlaps: Record<string, string> = { Allow: 'allow', Forbid: 'skip', Replace: 'replace' };

const shapes = {
  crontab: ({ command, stdin, user }: Record<string, unknown>) => ({
    params: { command, stdin: stdin ?? '' },
    ...(user ? { queue: `cron-${user}` } : {}),
  }),
  cronjob: ({ name, concurrencyPolicy, containers }: Record<string, unknown>) => ({
    name,
    overlap: overlaps[String(concurrencyPolicy)],
    params: {
      jobTemplate: {
        spec: {
          template: { spec: { containers: JSON.parse(JSON.stringify(containers, (_, value) => value ?? undefined)) } },
        },
      },
    },
  }),
};

test.each(['crontab', 'cronjob'] as const)(
  'every %s imports to its expected times, applies, and survives an export',
  { timeout: 300_000 },
  async (kind) => {
    const folder = resolve(projectRoot, `../shared/data/${kind}s`);
    const expectations: Record<string, Expected> = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));
    expect(Object.keys(expectations).sort()).toEqual(
      readdirSync(folder).filter((name) => /\.(?:crontab|yaml)$/.test(name)),
    );
    const [first, second] = await Promise.all([startServer(), startServer()]);
    const saved = join(temporaryFolder(), 'belfry.yaml');
    const apply = async (settings: Record<string, string>, text: string) => {
      writeFileSync(saved, text);
      const { stdout, stderr, code } = await belfry(settings, 'apply', saved, '--json');
      expect(code, stderr).toBe(0);
      return JSON.parse(stdout).jobs.map(({ change }: { change: string }) => change);
    };

    let total = 0;
    for (const [name, { style, error, jobs: all }] of Object.entries(expectations)) {
      const { code, stdout, stderr } = await belfry(
        {},
        'import',
        kind,
        join(folder, name),
        ...(style === 'system' ? ['--system'] : []),
      );
      if (error) {
        expect([code, stdout, stderr]).toEqual([1, '', expect.stringMatching(/:1: it is not YAML.*Helm/)]);
        continue;
      }
      const expected = all.filter(({ next }) => next);
      for (const { line } of all.filter(({ next }) => !next)) expect(stderr).toContain(`:${line}: left out: @reboot`);
      const { jobs } = parse(stdout);
      expect(jobs, name).toMatchObject(expected.map((job) => ({ stopped: true, ...shapes[kind](job) })));
      for (const [index, { trigger }] of jobs.entries()) {
        const { next } = await first.server.call('POST', '/schedules/preview', {
          trigger,
          after: '2026-01-15T00:00:30Z',
          count: 3,
        });
        expect(
          next.map((time: string) => time.replace('.000', '')),
          `${name}, job ${index}`,
        ).toEqual(expected[index]?.next);
      }
      expect(await apply(first.settings, stdout)).toEqual(expected.map(() => 'created'));
      total += expected.length;
    }

    const { stdout: exported } = await belfry(first.settings, 'export');
    expect(await apply(second.settings, exported)).toEqual(Array(total).fill('created'));
    expect(await apply(second.settings, exported)).toEqual(Array(total).fill('unchanged'));
    expect((await belfry(second.settings, 'export')).stdout).toBe(exported);
  },
);
