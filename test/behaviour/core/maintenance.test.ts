import { describe, expect, it } from 'vitest';
import { purgeHistory } from '../../../services/scheduler/maintenance.js';
import { sql } from '../../../shared/platform/store/sql.js';
import { failedForGood, Rig } from '../../support/rig.js';

describe('the outbox', () => {
  it('keeps what the bus did not take, and the relay sends it once the bus is back', async () => {
    const rig = await Rig.open();
    const { bus, outbox, store, topics } = rig.runtime;
    const { publish } = bus;
    let refusals = 0;
    bus.publish = () => Promise.reject(new Error(`refusal ${++refusals}`));
    await rig.add('a');
    await expect.poll(() => refusals).toBe(1);
    await rig.pass('10s');
    await outbox.relayOnce();
    expect(refusals).toBe(2);
    bus.publish = publish;
    await bus.createTopics([topics.replies]);
    await rig.pass('10s');
    await outbox.relayOnce();
    expect(rig.on(topics.replies)).toMatchObject([{ job: 'a', ok: true }]);
    await expect.poll(() => store.rows(sql`SELECT id FROM belfry_outbox`)).toEqual([]);
  });

  it('sends nothing of a transaction that failed', async () => {
    const rig = await Rig.open();
    const { outbox, store, topics } = rig.runtime;
    const write = (value: string) =>
      store.transaction(async (transaction) => {
        await outbox.write(transaction, [{ topic: topics.runs, key: 'k', value }]);
        if (value === '1') throw new Error('rolled back');
      });
    await expect(write('1')).rejects.toThrow('rolled back');
    await write('2');
    await expect.poll(() => rig.on(topics.runs)).toEqual([2]);
  });
});

describe('history', () => {
  it('is kept for the retention after a run ends, and for as long as it has not', async () => {
    const rig = await Rig.open();
    await rig.add('a');
    await rig.send('run', 'a', { key: 'old' });
    await rig.work(failedForGood);
    await rig.send('run', 'a', { key: 'ended later' });
    await rig.pass('1d');
    await rig.work();
    await rig.send('run', 'a', { key: 'never claimed' });
    const keysAfter = async (duration: string) => {
      await rig.pass(duration);
      await purgeHistory(rig.runtime);
      return (await rig.runs('a')).map(({ key }) => key);
    };
    expect(await keysAfter('29d')).toEqual(['old', 'ended later', 'never claimed']);
    expect(await keysAfter('1ms')).toEqual(['ended later', 'never claimed']);
    expect(await rig.runtime.store.rows(sql`SELECT id FROM belfry_attempts`)).toEqual([]);
    expect(await keysAfter('100d')).toEqual(['never claimed']);
  });
});
