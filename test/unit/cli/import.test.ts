import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { importCronJobs } from '../../../cli/import/cronjob.js';
import { importCrontab } from '../../../cli/import/crontab.js';
import { ImportedJobs } from '../../../cli/import/imported-jobs.js';
import { readSchedule } from '../../../cli/import/kubernetes-schedule.js';
import { parse } from '../../../schemas/fields.js';
import { belfryFileSchema } from '../../../shared/features/belfry-file/schema.js';
import { fuzz, mutated, oneOf, unlessRefused } from '../fuzz/fuzz.js';

function imported(read: typeof importCrontab, text: string, options = {}) {
  const imported = new ImportedJobs('');
  read(text, imported, options);
  return {
    jobs: imported.file().jobs,
    remarks: imported.remarks.map(({ position, text: said }) => `${position}: ${said}`),
  };
}

const crontab = String.raw`# m h dom mon dow command
GREETING = " hello "
# Close the books
0 2 * * Monday  cd /srv && python3 close.py --day=$(date +\%F) > /dev/null
CRON_TZ=asia/shanghai
SHELL=/bin/bash
HOME=/srv
@daily mail ops%All is well.%%Bye \% bye
-*/5 * * * * -s poll`;

const cronJob = (spec: string) => `kind: CronJob
metadata: { name: close, namespace: shop }
spec:
  ${spec}
  jobTemplate:
    spec: { template: { spec: { containers: [{ name: a, image: b, tty: no, args: [2027-01-01, 12:30] }], mode: 0644 } } }
`;

describe('a crontab', () => {
  test('keeps its meaning: each variable counts from its line on, and nothing is retried, cut short or kept apart', () => {
    const { jobs, remarks } = imported(importCrontab, crontab, { timezone: 'Europe/Oslo' });
    const policy = {
      stopped: true,
      retry: { delays: [] },
      onUnknown: 'fail',
      timeout: '3660d',
      misfire: 'skip',
      overlap: 'allow',
    };
    expect([jobs, remarks]).toMatchObject([
      [
        {
          key: expect.stringMatching(/^close-\w{6}$/),
          name: 'Close the books',
          trigger: { cron: '0 2 * * Mon', timezone: 'Europe/Oslo' },
          ...policy,
        },
        { trigger: { cron: '@daily', timezone: 'Asia/Shanghai' }, ...policy },
        { trigger: { cron: '*/5 * * * *' }, params: { command: 'poll' }, overlap: 'skip' },
      ],
      [expect.stringMatching(/^5: CRON_TZ .*Debian/)],
    ]);
    const env = { GREETING: ' hello ', CRON_TZ: 'asia/shanghai', SHELL: '/bin/bash', HOME: '/srv' };
    expect(jobs.slice(0, 2).map(({ params }) => params)).toEqual([
      {
        command: 'cd /srv && python3 close.py --day=$(date +%F) > /dev/null',
        env: { SHELL: '/bin/sh', GREETING: ' hello ' },
        stdin: '',
        cwd: '~',
      },
      { command: 'mail ops', shell: '/bin/bash', env, stdin: 'All is well.\n\nBye % bye\n', cwd: '/srv' },
    ]);
  });

  test.each([
    ['@every_minute sync', { trigger: { cron: '* * * * *' } }, []],
    ['@300 -nq sync', { trigger: { fixedDelay: '300s' }, params: { command: 'sync' } }, [/-n and -q/]],
    ['@daily nginx -s reload', { params: { command: 'nginx -s reload' } }, []],
    [
      String.raw`@daily find -exec ls {} \\;`,
      { params: { command: String.raw`find -exec ls {} \;` } },
      [/one backslash/],
    ],
    ['@daily date +%F', { params: { command: 'date +', stdin: 'F\n' } }, [/bare %/]],
    ['MAILTO=ops\n@daily mail $MAILTO', { params: { env: { MAILTO: 'ops' } } }, [/output goes to/]],
    ['RANDOM_DELAY=5\n@daily sync', { trigger: { cron: '@daily' } }, [/RANDOM_DELAY is not carried over/]],
  ])('reads %s as cron does', (text, job, words) => {
    expect(imported(importCrontab, text, { timezone: 'UTC' })).toMatchObject({
      jobs: [job],
      remarks: words.map((each) => expect.stringMatching(each)),
    });
  });

  test.each([
    ['time', '', '0 1 * * * sync', '0 2 * * * sync'],
    ['input', '', '@daily mail%one', '@daily mail%two'],
    ['variable', 'TARGET=eu', '@daily sync', 'TARGET=us\n@daily sync'],
    ['zone', 'CRON_TZ=UTC', '@daily sync', 'CRON_TZ=Asia/Tokyo\n@daily sync'],
  ])('gives a job the same key when a line with another %s is switched off', (_what, head, first, rest) => {
    const [both, second] = [first, `# ${first}`].map(
      (line) => imported(importCrontab, [head, line, rest].join('\n')).jobs,
    );
    expect(second?.[0]?.key).toBe(both?.[1]?.key);
  });

  test.each([
    ['@reboot serve', /@reboot/],
    ['61 * * * * sync', /61 is out of range/],
    ['0~30 * * * * sync', /at random/],
    ['0 * * * *', /command/],
    ['0 * * * * root sync', /add --system/],
    [`0 * * * * echo \${secret:A}`, /secrets/],
    ['BELFRY_TOKEN=a', /BELFRY_TOKEN/],
    ['Our jobs', /neither a job nor a variable/],
  ])('reports %s with its line, and takes the rest', (line, words) => {
    const { jobs, remarks } = imported(importCrontab, `\n${line}\n@hourly sync`, { timezone: 'UTC' });
    expect([jobs.length, remarks]).toEqual([1, [expect.stringMatching(new RegExp(`^2: left out: .*${words.source}`))]]);
  });

  test("of the system puts each user's jobs in their own queue", () => {
    const { jobs, remarks } = imported(importCrontab, '@daily www-data sync\n@daily /bin/sync now', {
      system: true,
      timezone: 'UTC',
    });
    expect(jobs).toMatchObject([{ queue: 'cron-www-data', params: { command: 'sync' } }]);
    expect(remarks).toEqual([
      expect.stringContaining('--queues cron-www-data'),
      expect.stringContaining('leave out --system'),
    ]);
  });
});

describe('a CronJob', () => {
  test.each([
    ['5/15 0/2 ? * ?', { cron: '5-59/15 */2 * * *' }],
    ['0 0 */2 * MON', { cron: '0 0 1-31/2 * MON' }],
    ['0 0 1 * */2', { cron: '0 0 1 * 0-6/2' }],
    ['0 0 1/1 * 1', { cron: '0 0 1-31/1 * 1' }],
    ['0 0 */2 * *', { cron: '0 0 */2 * *' }],
    ['0 0 1,* * 1/2', { cron: '0 0 * * 1-6/2' }],
    ['0,,30 0 */1 jan/3 fri', { cron: '0,30 0 * jan-12/3 fri' }],
    ['CRON_TZ=Asia/Tokyo @daily', { cron: '@daily', timezone: 'Asia/Tokyo' }],
    ['@every 1.5h500ms', { every: '1h30m' }],
  ])("with the schedule %s fires when Kubernetes's parser says", (schedule, trigger) => {
    expect(readSchedule(schedule)).toMatchObject(trigger);
  });

  test.each([
    ['concurrencyPolicy: Forbid', { overlap: 'skip', misfire: 'once' }],
    ['concurrencyPolicy: Replace', { overlap: 'replace' }],
    ['startingDeadlineSeconds: 200', { overlap: 'allow', misfire: 'skip', misfireAfter: '3m20s' }],
    ['startingDeadlineSeconds: 7200', { misfire: 'once' }],
    ['timeZone: Europe/Oslo', { trigger: { timezone: 'Europe/Oslo' } }],
  ])('with %s keeps that rule', (field, job) => {
    const { jobs } = imported(importCronJobs, cronJob(`schedule: "@hourly"\n  ${field}`));
    expect(jobs).toMatchObject([{ key: 'shop.close', stopped: true, retry: { delays: [] }, ...job }]);
  });

  test('that follows another with no --- is refused, and not taken for it', () => {
    expect(() => imported(importCronJobs, cronJob('schedule: "@daily"').repeat(2))).toThrow(/^7: a second object/);
  });

  test('is read as kubectl reads it, from a list too, and a bad one is reported with its line', () => {
    const good = cronJob('schedule: "@hourly"');
    const list = `kind: List\nitems:\n- ${good.replaceAll('\n', '\n  ')}\n---\n${cronJob('schedule: "@never"')}---\n`;
    const { jobs, remarks } = imported(importCronJobs, list, { timezone: 'UTC', context: 'prod' });
    const pod = { containers: [{ name: 'a', image: 'b', tty: false, args: ['2027-01-01', '12:30'] }], mode: 420 };
    expect(jobs.map(({ params }) => params)).toEqual([
      { cluster: { context: 'prod' }, namespace: 'shop', jobTemplate: { spec: { template: { spec: pod } } } },
    ]);
    expect(remarks).toEqual([expect.stringMatching(/^11: left out: .*@never/)]);
  });
});

test.each([
  ['crontab', importCrontab, crontab],
  ['manifest', importCronJobs, cronJob('schedule: "5/15 * */2 * ?"\n  startingDeadlineSeconds: 100')],
])('a mangled %s gives a valid belfry file with its remarks, or is refused', (_kind, read, sample) =>
  fuzz(300, mutated(fc.constant(sample), oneOf('% \\ = @ * ? / # {{ &a *a : - !!binary .inf')), (text) => {
    const found = unlessRefused(() => imported(read, text, { timezone: 'UTC' }));
    if (found) parse(belfryFileSchema, { jobs: found.jobs });
    if (found?.jobs.length === 0) expect(found.remarks).not.toEqual([]);
    return found !== undefined && !found.remarks.join().includes('left out');
  }),
);
