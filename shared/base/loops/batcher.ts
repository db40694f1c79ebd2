import { setImmediate as nextTurn } from 'node:timers/promises';

interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Gathers concurrent calls into batches: what arrives while one batch is at work makes the next. */
export class Batcher<Item, Result> {
  private readonly waiting: Waiting<Item, Result>[] = [];
  private working = false;

  /** `work` answers with one result for each item, in order. */
  constructor(
    private readonly maxSize: number,
    private readonly work: (items: Item[]) => Promise<Result[]>,
  ) {}

  submit(item: Item): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ item, resolve, reject });
      if (!this.working) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.working = true;
    while (this.waiting.length > 0) {
      await nextTurn();
      const batch = this.waiting.splice(0, this.maxSize);
      try {
        const results = await this.work(batch.map(({ item }) => item));
        for (const [index, { resolve }] of batch.entries()) resolve(results[index] as Result);
      } catch (error) {
        // Those behind would each wait out the same outage in turn.
        for (const { reject } of batch.concat(this.waiting.splice(0))) reject(error);
      }
    }
    this.working = false;
  }
}
