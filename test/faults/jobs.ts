const retry = { delays: Array.from({ length: 30 }, () => '1s') };
const everySecond = { cron: '* * * * * *', timezone: 'UTC' };
const eachSlot = { trigger: everySecond, misfire: 'all', overlap: 'allow' };

export const eventTopic = 'orders.paid';

export function work(key: string, more: object = {}, longest = 400) {
  return { key, handler: 'work', params: { longest, token: `\${secret:TOKEN}` }, retry, ...more };
}

/** The job `limited` has two shops, named by the last letter of a key. Each may have one attempt at a time. */
export const startsPerSecond = 3;

export const jobs = [
  work('tick', eachSlot),
  work('wide', { ...eachSlot, shards: 2 }),
  work('child', { trigger: { after: { jobs: ['tick', 'wide'] } } }),
  // Often longer than its period, so that it has slots to skip.
  work('serial', { trigger: everySecond, overlap: 'skip', misfireAfter: '5s' }, 2000),
  work('timer'),
  work('event', { trigger: { event: { topic: eventTopic, key: 'data.name' } } }),
  work('command'),
  work('careful', { onUnknown: 'confirm' }, 2000),
  work('toggled'),
  work('batch'),
  work(
    'limited',
    { concurrency: { limit: 1, by: 'key.endsWith("a") ? "a" : "b"' }, rate: `${startsPerSecond}/s` },
    200,
  ),
  ...['hook', 'robot'].map((channel) => ({
    key: channel,
    handler: 'notify',
    params: { channel, title: '{{ key }}' },
    retry,
  })),
];

/** After an unknown outcome, these wait for a person. */
export const neverRepeated = ['careful', 'belfry.deliver.robot'];

export const clockJobs = ['tick', 'wide', 'serial'];

export function channels(receiverUrl: string) {
  return [
    { name: 'hook', type: 'webhook', url: `${receiverUrl}/hook`, retry },
    { name: 'robot', type: 'dingtalk', url: `${receiverUrl}/robot`, retry, rate: '20/s', onUnknown: 'confirm' },
  ];
}

export function shardsOf(job: string): number[] {
  return job === 'wide' ? [0, 1] : [0];
}
