import { describe, expect, it } from 'vitest';
import { openTestRuntime } from '../support/rig.js';

const long = 60_000;
const [first, second, third] = ['first', 'second', 'third'].map((owner) => [{ name: 'job/0', owner }]);

describe('a lock', () => {
  it('goes to one of many who ask at once, and leaves other names free', async () => {
    const { coordination } = await openTestRuntime();
    const asks = Array.from({ length: 50 }, (_, owner) => coordination.hold([{ name: 'a', owner: `${owner}` }], long));
    expect((await Promise.all(asks)).flat().filter(Boolean)).toHaveLength(1);
    const others = ['a', 'A', 'b'].map((name) => ({ name, owner: 'late' }));
    expect(await coordination.hold(others, long)).toEqual([false, true, true]);
  });

  it('is free again once its owner releases it', async () => {
    const { coordination } = await openTestRuntime();
    await coordination.hold(first, long);
    expect(await coordination.hold(second, long)).toEqual([false]);
    await coordination.release(first);
    expect(await coordination.hold(second, long)).toEqual([true]);
  });

  it('takes its new time from a renewal', async () => {
    const { coordination } = await openTestRuntime();
    await coordination.hold(first, long);
    expect(await coordination.hold(first, 20)).toEqual([true]);
    await expect.poll(() => coordination.hold(second, long)).toEqual([true]);
  });

  it('that expired and was taken by another is neither renewed nor released by its first owner', async () => {
    const { coordination } = await openTestRuntime();
    await coordination.hold(first, 20);
    await expect.poll(() => coordination.hold(second, long)).toEqual([true]);
    expect(await coordination.hold(first, long)).toEqual([false]);
    await coordination.release(first);
    expect(await coordination.hold(third, long)).toEqual([false]);
  });
});
