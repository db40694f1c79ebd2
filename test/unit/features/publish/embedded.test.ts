import { describe, expect, it, vi } from 'vitest';
import { consumeEvents } from '../../../../services/scheduler/events.js';
import { createHandler } from '../../../../shared/features/publish/handler.js';
import { runWith } from '../../../support/attempt.js';
import { Rig } from '../../../support/rig.js';

async function open() {
  const rig = await Rig.open({ now: new Date().toISOString() });
  const publish = async (key = 'k') => createHandler(rig.runtime).run(runWith({ topic: 'work' }, { key }));
  const addReader = () => rig.add('reader', { trigger: { event: { topic: 'work', key: 'data.key' } } });
  return { rig, publish, addReader, keys: async () => (await rig.runs('reader')).map(({ key }) => key) };
}

describe('publish, in embedded mode', () => {
  it('fails when no job reads the topic, or no longer does', async () => {
    const { rig, publish, addReader } = await open();
    rig.keep(consumeEvents(rig.runtime));
    const complaint = /^No job reads the topic work.*Add a job/;
    await expect(publish()).rejects.toThrow(complaint);
    await addReader();
    await publish();
    await rig.send('delete', 'reader');
    await expect(publish()).rejects.toThrow(complaint);
  });

  it('has made its run when it succeeds, though the job was only just added', async () => {
    const { rig, publish, addReader, keys } = await open();
    rig.keep(consumeEvents(rig.runtime));
    await addReader();
    await publish();
    expect(await keys()).toEqual(['k']);
  });

  it('waits for a scheduler that is starting, with more messages than a topic keeps', async () => {
    const { rig, publish, addReader, keys } = await open();
    await addReader();
    const busPublish = vi.spyOn(rig.runtime.bus, 'publish');
    const publishing = Promise.all(Array.from({ length: 1100 }, (_, index) => publish(`k${index}`)));
    await expect.poll(() => busPublish.mock.calls.length).toBe(1100);
    rig.keep(consumeEvents(rig.runtime));
    await publishing;
    expect(await keys()).toHaveLength(1100);
  });

  it('does not succeed if the process stops before a scheduler has read it', async () => {
    const { rig, publish, addReader } = await open();
    await addReader();
    const busPublish = vi.spyOn(rig.runtime.bus, 'publish');
    const failing = expect(publish()).rejects.toThrow('The bus is closed');
    await expect.poll(() => busPublish).toHaveBeenCalled();
    await Promise.all([rig.runtime.bus.close(), failing]);
  });

  it('fails if no scheduler comes', async () => {
    const { publish, addReader } = await open();
    await addReader();
    const timeout = vi.spyOn(AbortSignal, 'timeout').mockReturnValue(AbortSignal.abort());
    await expect(publish().finally(() => timeout.mockRestore())).rejects.toThrow(/^No scheduler is reading work/);
  });
});
