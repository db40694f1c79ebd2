import { expect } from 'vitest';
import type { Handler } from '../../shared/core/handlers/handler.js';
import { readLogs } from '../../shared/core/runs/read-runs.js';
import { startWorker } from '../../shared/core/worker/start-worker.js';
import { Rig } from './rig.js';

/** The job `a`, with a scheduler and a worker at work. */
export async function working(work: Handler, definition: object = {}, settings: Record<string, string> = {}) {
  const rig = await Rig.live(settings);
  await rig.add('a', definition);
  const worker = rig.keep(await startWorker(rig.runtime, { handlers: { work }, name: 'w' }));
  const run = async (key: string, input?: unknown): Promise<string> => (await rig.send('run', 'a', { key, input })).id;
  const reaches = async (id: string, state: string) => {
    await expect.poll(async () => (await rig.run(id)).state).toBe(state);
    return rig.run(id);
  };
  const logOf = async (id: string) =>
    (await readLogs(rig.runtime.store, Number(id), { limit: 10_000 })).items.map(({ text }) => text);
  return { rig, worker, run, reaches, logOf };
}

/** A promise that the test fulfils. */
export function latch() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
