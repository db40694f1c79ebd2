import type { RateWindow } from '../../../../schemas/flow.js';

/** How many attempts count as started at a time. */
type Starts = [at: number, count: number];

/** What a rate remembers. These functions change it in place. */
export interface RateLog {
  /** For each length of window, the starts that are still in it, in order. */
  windows?: Record<string, Starts[]>;
  /** The target asked for a pause. */
  pausedUntil?: number;
}

/** Starts within a hundredth of a window all count as the latest of them, so a log stays short whatever the rate. */
function cellOf(at: number, length: number): number {
  return Math.floor((100 * at) / length);
}

/** A little more than a window later, since the target's clock and ours differ. */
function leavesAt(at: number, length: number): number {
  return at + length + Math.min(Math.ceil(length / 100), 1000);
}

/** A window that is new, as after a change of the rate, begins with what the longest remembers. */
function startsIn(log: RateLog, length: number, now: number): Starts[] {
  log.windows ??= {};
  const known = log.windows[length] ?? log.windows[Math.max(...Object.keys(log.windows).map(Number))] ?? [];
  log.windows[length] = known.filter(([at]) => leavesAt(at, length) > now).map((starts): Starts => [...starts]);
  return log.windows[length];
}

export function usedIn(log: RateLog, { length }: RateWindow, now: number): number {
  return startsIn(log, length, now).reduce((total, [, count]) => total + count, 0);
}

export function roomInRate(log: RateLog, windows: RateWindow[], now: number): number {
  // A window that its job no longer has is still added to, and nothing else would trim it.
  for (const length of Object.keys(log.windows ?? {})) startsIn(log, Number(length), now);
  const room = Math.min(...windows.map((window) => window.limit - usedIn(log, window, now)));
  return Number(log.pausedUntil) > now ? 0 : Math.max(room, 0);
}

/** When there is room for one more. */
export function rateOpensAt(log: RateLog, windows: RateWindow[], now: number): number {
  let opensAt = Math.max(log.pausedUntil ?? now, now);
  for (const window of windows) {
    let over = usedIn(log, window, now) - window.limit;
    for (const [at, count] of startsIn(log, window.length, now)) {
      if (over >= 0) opensAt = Math.max(opensAt, leavesAt(at, window.length));
      over -= count;
    }
  }
  return opensAt;
}

function add(starts: Starts[], length: number, at: number, count: number): void {
  const index = starts.findLastIndex((each) => cellOf(each[0], length) <= cellOf(at, length));
  const [before = Number.NaN, counted = 0] = starts[index] ?? [];
  if (cellOf(before, length) === cellOf(at, length)) starts[index] = [Math.max(before, at), counted + count];
  else starts.splice(index + 1, 0, [at, count]);
}

/** Counts in every window that any job of the group has asked about. */
export function spend(log: RateLog, at: number, count: number): void {
  for (const [length, starts] of Object.entries(log.windows ?? {})) add(starts, Number(length), at, count);
}

/** Has one start count at another time. */
export function moveStart(log: RateLog, from: number, to: number): void {
  for (const [length, starts] of Object.entries(log.windows ?? {})) {
    const [span, cell] = [Number(length), cellOf(from, Number(length))];
    const index = starts.findLastIndex((each) => cellOf(each[0], span) === cell);
    const found = starts[index];
    if (found && --found[1] === 0) starts.splice(index, 1);
  }
  spend(log, to, 1);
}

/** When it no longer holds anything. */
export function rateIdleAt({ windows = {}, pausedUntil = 0 }: RateLog): number {
  const ends = Object.entries(windows).map(([length, starts]) => leavesAt(starts.at(-1)?.[0] ?? 0, Number(length)));
  return Math.max(pausedUntil, ...ends);
}
