/**
 * Until when each handler of a claim may start. The handlers' thread can be busy or frozen for longer than a lease, and
 * a message would reach it only after it had started them. So both threads share this memory.
 */
export class StartPermits {
  constructor(readonly deadlines: BigInt64Array) {}

  static forRuns(count: number): StartPermits {
    return new StartPermits(new BigInt64Array(new SharedArrayBuffer(count * BigInt64Array.BYTES_PER_ELEMENT)));
  }

  /** `time` is by this thread's `performance.now()`. */
  allowUntil(index: number, time: number): void {
    const now = process.hrtime.bigint();
    Atomics.store(this.deadlines, index, now + BigInt(Math.floor((time - performance.now()) * 1e6)));
  }

  revoke(index: number): void {
    Atomics.store(this.deadlines, index, 0n);
  }

  allows(index: number): boolean {
    return process.hrtime.bigint() < Atomics.load(this.deadlines, index);
  }
}
