import { setTimeout as sleep } from 'node:timers/promises';

const pollInterval = 20;
const patience = 600_000;

/** Resolves to the first answer that is truthy. */
export async function until<Answer>(
  what: string,
  ask: () => Answer | null | Promise<Answer | null>,
): Promise<NonNullable<Answer>> {
  for (const deadline = Date.now() + patience; Date.now() < deadline; await sleep(pollInterval)) {
    const answer = await ask();
    if (answer) return answer;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

export function sleepUntil(time: number): Promise<void> {
  return sleep(Math.max(time - Date.now(), 0));
}
