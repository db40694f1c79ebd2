import { expect, it } from 'vitest';
import { startRobot } from '../../support/dingtalk.js';
import { freshEnvironment } from '../../support/environment.js';
import { twoChannels, upTo } from '../../support/notifying.js';
import { Product } from '../../support/product.js';

// The robot's minute is shortened, unless ROBOT_WINDOW=60 asks for the real one, which takes five minutes.
const seconds = Number(process.env.ROBOT_WINDOW ?? 4);

it("sends 100 messages from two notifiers, never over the robot's rate", {
  timeout: (120 + 6 * seconds) * 1000,
}, async () => {
  const robot = await startRobot({ window: seconds * 1000 });
  const ding = seconds === 60 ? {} : { rate: `20/${seconds}s` };
  const { channels, settings: secrets } = twoChannels(robot, { url: 'smtp://127.0.0.1' }, { ding });
  const settings = await freshEnvironment(secrets);
  const [api] = await Promise.all([
    Product.start(settings, '--services', 'api,scheduler'),
    ...['one', 'two'].map((name) => Product.start(settings, '--services', 'notifier', '--name', name)),
  ]);
  await api.call('POST', '/apply', {
    channels,
    jobs: [{ key: 'news', handler: 'notify', params: { channel: 'ding', title: '{{ input }}' } }],
  });
  await api.call(
    'POST',
    '/commands',
    upTo(100).map((input) => ({ type: 'run', job: 'news', data: { input } })),
  );
  const sent = () => api.runs({ job: 'belfry.deliver.ding', state: 'succeeded' });
  await expect
    .poll(async () => (await sent()).length + robot.refusals.length, {
      timeout: (60 + 6 * seconds) * 1000,
      interval: 500,
    })
    .toBeGreaterThanOrEqual(100);
  expect(robot.refusals).toEqual([]);
  expect(robot.posted.map(({ title }) => Number(title)).sort((left, right) => left - right)).toEqual(upTo(100));
  expect(new Set((await sent()).map(({ worker }) => worker))).toEqual(new Set(['one', 'two']));
});
