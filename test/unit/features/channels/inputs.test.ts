import { describe, expect, it } from 'vitest';
import { parse } from '../../../../schemas/fields.js';
import { rateWindows } from '../../../../schemas/flow.js';
import { channelSchema } from '../../../../shared/features/channels/schema.js';

const secret = (name: string) => `\${secret:${name}}`;

describe('a channel', () => {
  it.each([
    { type: 'DingTalk', url: `https://robot.example/send?access_token=${secret('T')}`, secret: secret('S') },
    { type: 'slack', url: `https://slack.example/services/${secret('T')}` },
    { type: 'mail', url: `smtps://ana%40example.com:${secret('P')}@mail.example:465`, from: 'a@example.com' },
    { type: 'mail', url: 'smtp://localhost:1025', from: 'A <a@example.com>', to: 'b@example.com' },
    { type: 'webhook', url: 'https://hooks.example:8443/in?team=1' },
    { type: 'file' },
  ])('may be %o', (channel) => expect(parse(channelSchema, { name: 'c', ...channel }).name).toBe('c'));

  it.each([
    [{ type: 'dingtalk', url: 'https://robot.example/send?access_token=hush' }, 'url: holds a credential'],
    [{ type: 'wecom', url: `https://${secret('H')}/send?key=hush` }, 'url: holds a credential'],
    [{ type: 'feishu', url: 'https://bot.example/hook/hush' }, 'url: holds a credential'],
    [{ type: 'slack', url: 'https://slack.example/services/T/B/hush' }, 'url: holds a credential'],
    [{ type: 'mail', url: 'smtp://ana:hush@mail.example', from: 'a@example.com' }, 'url: holds a credential'],
    [{ type: 'dingtalk', url: secret('U'), secret: 'SEChush' }, 'secret: would be stored'],
    [{ type: 'mail', url: 'https://mail.example' }, /url: must start with smtp.*from: is required/],
    [{ type: 'slack', url: secret('U'), keyword: 'x' }, 'keyword: is only for'],
    [{ type: 'file', url: '../out' }, 'inside the data folder'],
    [{ type: 'file', url: '/etc' }, 'inside the data folder'],
    [{ type: 'file', rate: 20 }, 'rate: must be like 20/m'],
    [{ type: 'file', rate: '20/ms' }, 'rate: must be like 20/m'],
  ])('may not be %o', (channel, message) => {
    const check = () => parse(channelSchema, { name: 'c', ...channel });
    expect(check).toThrow(message);
    expect(check).not.toThrow('hush');
  });

  it.each(['20/m', '20/min', '20 per minute', '20/60s', ' 20 / 1 MINUTE'])('reads the rate %s', (rate) => {
    expect(rateWindows(rate)).toEqual([{ limit: 20, length: 60_000 }]);
  });
});
