import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/** Answers whether the condition came true in time. One that throws is not true yet. */
export async function eventually(condition: () => unknown, patience: number, interval = 100): Promise<boolean> {
  for (const deadline = Date.now() + patience; Date.now() < deadline; await sleep(interval)) {
    if (
      await Promise.resolve()
        .then(condition)
        .catch(() => false)
    )
      return true;
  }
  return false;
}

export interface Dice {
  between(least: number, most: number): number;
  pick<Item>(items: Item[]): Item;
  shuffled<Item>(items: Item[]): Item[];
}

/** Park and Miller's generator: the same seed gives the same faults in the same order. */
export function diceFrom(seed: number): Dice {
  const modulus = 2 ** 31 - 1;
  let state = (Math.abs(seed) % (modulus - 1)) + 1;
  const next = () => {
    state = (state * 48_271) % modulus;
    return state / modulus;
  };
  // Small seeds give small first numbers.
  for (let turn = 0; turn < 5; turn++) next();
  return {
    between: (least, most) => least + next() * (most - least),
    pick: (items) => items[Math.floor(next() * items.length)],
    shuffled: (items) =>
      items
        .map((item) => ({ item, place: next() }))
        .sort((left, right) => left.place - right.place)
        .map(({ item }) => item),
  };
}
