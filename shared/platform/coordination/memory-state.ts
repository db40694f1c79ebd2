import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import type { Place, SharedState } from './coordination.js';

/** A value, or the places of a pool with their ends. */
type Entry = string | [id: string, until: number][];

/** With a file, it outlives its process as Redis would: a restart neither closes a breaker nor forgets a robot's rate. */
export class MemoryState implements SharedState {
  private entries = new Map<string, Entry>();

  constructor(private readonly file?: string) {
    try {
      if (file) this.entries = new Map(JSON.parse(readFileSync(file, 'utf8')));
    } catch {
      // Missing, or torn by a power cut. Nothing in it is needed.
    }
  }

  async occupy({ pool, id, until, limit = Number.POSITIVE_INFINITY }: Place, now: number): Promise<boolean> {
    const places = new Map(this.placesIn(pool, now));
    if (!places.has(id) && places.size >= limit) return false;
    this.entries.set(pool, [...places.set(id, until)]);
    this.save();
    return true;
  }

  async occupied(pool: string, now: number): Promise<number> {
    return this.placesIn(pool, now).length;
  }

  async read(name: string): Promise<string | undefined> {
    const entry = this.entries.get(name);
    return typeof entry === 'string' ? entry : undefined;
  }

  async write(name: string, value: string): Promise<void> {
    this.entries.set(name, value);
    this.save();
  }

  async forget(names: string[]): Promise<void> {
    if (names.filter((name) => this.entries.delete(name)).length > 0) this.save();
  }

  placesIn(pool: string, now: number): Exclude<Entry, string> {
    const entry = this.entries.get(pool);
    return Array.isArray(entry) ? entry.filter(([, until]) => until > now) : [];
  }

  private save(): void {
    if (!this.file) return;
    writeFileSync(`${this.file}.new`, JSON.stringify([...this.entries]));
    renameSync(`${this.file}.new`, this.file);
  }
}
