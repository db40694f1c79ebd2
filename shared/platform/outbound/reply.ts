export interface OutboundReply {
  status: number;
  /** Names are in lower case. */
  headers: Record<string, string>;
  /** Decompressed, and no longer than the request's `maxBytes`. */
  body: Buffer;
  /** Whether the body went on past `maxBytes`. */
  truncated: boolean;
}

const longestRetryAfter = 86_400_000;

export function isSuccess({ status }: OutboundReply): boolean {
  return status >= 200 && status < 300;
}

/** Whether the same request may fare better later. */
export function isTransient({ status }: OutboundReply): boolean {
  return status === 408 || status === 429 || (status >= 500 && status < 600);
}

/** The wait that the reply asks for, in milliseconds. At most a day, so that a target cannot park a run for good. */
export function retryAfter({ headers }: OutboundReply, now: number = Date.now()): number | undefined {
  const text = headers['retry-after'] ?? '';
  // `Date.parse` finds a date in almost anything, "-1" included.
  const date = text.endsWith(' GMT') ? Date.parse(text) : Number.NaN;
  const delay = /^\d+(\.\d+)?$/.test(text) ? Math.ceil(Number(text) * 1000) : date - now;
  return delay > 0 ? Math.min(delay, longestRetryAfter) : undefined;
}

/** The body in the character set that the reply names, else UTF-8. */
export function textOf({ headers, body }: OutboundReply): string {
  const [, charset] = /charset="?([\w-]+)/i.exec(headers['content-type'] ?? '') ?? [];
  try {
    return new TextDecoder(charset).decode(body);
  } catch {
    return new TextDecoder().decode(body);
  }
}
