/** Lets a number of tasks run at once. The others wait in the order in which they came. */
export class Semaphore {
  private readonly waiting = new Set<() => void>();

  constructor(private free: number) {}

  /** Answers undefined, and does not run the task, if the signal aborts first. */
  async run<Result>(signal: AbortSignal, task: () => Promise<Result>): Promise<Result | undefined> {
    if (signal.aborted || !(await this.acquire(signal))) return undefined;
    try {
      return await task();
    } finally {
      const [wake] = this.waiting;
      if (wake) wake();
      else this.free++;
    }
  }

  private acquire(signal: AbortSignal): boolean | Promise<boolean> {
    if (this.free > 0) {
      this.free--;
      return true;
    }
    return new Promise((resolve) => {
      const endWait = (): void => {
        this.waiting.delete(endWait);
        signal.removeEventListener('abort', endWait);
        resolve(!signal.aborted);
      };
      this.waiting.add(endWait);
      signal.addEventListener('abort', endWait);
    });
  }
}
