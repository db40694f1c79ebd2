/** How long a call to the bus may take. */
export const callDeadlineMs = 10_000;

export class DeadlineError extends Error {}

/** Settles as `work` does, or rejects with `message` once the time is up. The work itself is not stopped. */
export async function withDeadline<T>(work: Promise<T>, ms: number, message: string): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new DeadlineError(message)), ms);
  });
  try {
    return await Promise.race([work, expiry]);
  } finally {
    clearTimeout(timer);
  }
}
