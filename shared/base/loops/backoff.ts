import { setTimeout as sleep } from 'node:timers/promises';

const firstPauseMs = 100;
// Low, because it bounds how late work resumes after an outage.
const longestPauseMs = 2000;

/** Waits before the next try, longer with each failure in a row. Resolves early when the signal aborts. */
export async function backOff(failures: number, signal: AbortSignal): Promise<void> {
  const pauseMs = Math.min(firstPauseMs * 2 ** (failures - 1), longestPauseMs);
  await sleep(pauseMs * (0.75 + Math.random() / 4), undefined, { signal }).catch(() => {});
}
