export interface Lock {
  name: string;
  owner: string;
}

/** A place in a pool, which is free again at `until`. Times are the database's, so that all processes agree. */
export interface Place {
  pool: string;
  id: string;
  until: number;
  /** How many places the pool has. Left out, any number. */
  limit?: number;
}

/** What rate limits and breakers are made of. */
export interface SharedState {
  /** Takes a place if one is free at `now`, or changes the end of the place that `id` has. Answers whether it has one. */
  occupy(place: Place, now: number): Promise<boolean>;
  /** How many places are taken at `now`. */
  occupied(pool: string, now: number): Promise<number>;
  /** Rejects while values cannot be written, since the one that is stored may then be out of date. */
  read(name: string): Promise<string | undefined>;
  /** Keeps the value for at least `ttl` milliseconds. */
  write(name: string, value: string, ttl: number): Promise<void>;
  /** Drops values and pools. */
  forget(names: string[]): Promise<void>;
}

/** Short-lived state that processes share. Losing all of it may cost time, and never a run. */
export interface Coordination extends SharedState {
  /**
   * Takes each lock that is free, and extends each that its owner already has, for `ttl` milliseconds. Answers false
   * for one that another owner holds.
   */
  hold(locks: Lock[], ttl: number): Promise<boolean[]>;
  /** Frees each lock, unless it has passed to another owner. */
  release(locks: Lock[]): Promise<void>;
  /** Rejects, saying why, when the server cannot be reached or written. */
  ping(): Promise<void>;
  close(): Promise<void>;
}
