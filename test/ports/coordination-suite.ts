import { describe, expect, it } from 'vitest';
import type { Coordination } from '../../shared/platform/coordination/coordination.js';

const long = 60_000;
const [first, second, third] = ['first', 'second', 'third'].map((owner) => [{ name: 'job/0', owner }]);

/** `fresh` gives the settings of an empty store, and `open` an adapter on it that is closed when the test ends. */
export function coordinationSuite<Settings>(
  fresh: () => Promise<Settings>,
  open: (settings: Settings) => Promise<Coordination>,
): void {
  describe('a lock', () => {
    it('goes to one of many who ask at once, and leaves other names free', async () => {
      const coordination = await open(await fresh());
      const asks = Array.from({ length: 50 }, (_, owner) =>
        coordination.hold([{ name: 'a', owner: `${owner}` }], long),
      );
      expect((await Promise.all(asks)).flat().filter(Boolean)).toHaveLength(1);
      const others = ['a', 'A', 'b'].map((name) => ({ name, owner: 'late' }));
      expect(await coordination.hold(others, long)).toEqual([false, true, true]);
    });

    it('is free again once its owner releases it', async () => {
      const coordination = await open(await fresh());
      await coordination.hold(first, long);
      expect(await coordination.hold(second, long)).toEqual([false]);
      await coordination.release(first);
      expect(await coordination.hold(second, long)).toEqual([true]);
    });

    it('is held and released with many others in one call', async () => {
      const coordination = await open(await fresh());
      const locksOf = (owner: string) => Array.from({ length: 1000 }, (_, shard) => ({ name: `job/${shard}`, owner }));
      expect(await coordination.hold(locksOf('first'), long)).not.toContain(false);
      await coordination.release(locksOf('first').slice(1));
      expect((await coordination.hold(locksOf('second'), long)).lastIndexOf(false)).toBe(0);
    });

    it('takes its new time from a renewal', async () => {
      const coordination = await open(await fresh());
      await coordination.hold(first, long);
      expect(await coordination.hold(first, 20)).toEqual([true]);
      await expect.poll(() => coordination.hold(second, long)).toEqual([true]);
    });

    it('that expired and was taken by another is neither renewed nor released by its first owner', async () => {
      const coordination = await open(await fresh());
      await coordination.hold(first, 20);
      await expect.poll(() => coordination.hold(second, long)).toEqual([true]);
      expect(await coordination.hold(first, long)).toEqual([false]);
      await coordination.release(first);
      expect(await coordination.hold(third, long)).toEqual([false]);
    });
  });

  describe('shared state', () => {
    it('gives the places of a pool to as many as it has, and frees each at its own time', async () => {
      const coordination = await open(await fresh());
      const ask = (id: number, until: number, now = 0) =>
        coordination.occupy({ pool: 'p', id: `${id}`, until, limit: 3 }, now);
      expect(await Promise.all([1, 2, 3, 4].map((id) => ask(id, 100 * id)))).toEqual([true, true, true, false]);
      expect([await coordination.occupied('p', 99), await coordination.occupied('p', 100)]).toEqual([3, 2]);
      expect([await ask(1, 500, 50), await ask(4, 900, 199), await ask(4, 900, 200)]).toEqual([true, false, true]);
      expect(await coordination.occupy({ pool: 'p', id: 'unlimited', until: 900 }, 200)).toBe(true);
    });

    it('keeps values and pools for the next process, until they are forgotten', async () => {
      const settings = await fresh();
      const before = await open(settings);
      await before.write('v', '值', long);
      await before.occupy({ pool: 'p', id: 'x', until: long }, 0);
      await before.close();
      const coordination = await open(settings);
      const kept = async () => [await coordination.read('v'), await coordination.occupied('p', 0)];
      expect(await kept()).toEqual(['值', 1]);
      await coordination.forget(['v', 'p']);
      expect(await kept()).toEqual([undefined, 0]);
    });
  });

  it('answers a ping', async () => {
    await (await open(await fresh())).ping();
  });
}
