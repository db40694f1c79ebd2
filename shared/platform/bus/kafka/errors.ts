import { messageOf } from '../../../../schemas/errors.js';

/** kafkajs wraps an error once for each retry loop that it passes through. */
function rootCause(error: unknown): unknown {
  if (!(error instanceof Error)) return error;
  const inner = 'errors' in error && Array.isArray(error.errors) ? error.errors[0] : error.cause;
  return inner ? rootCause(inner) : error;
}

/** An error code in a broker's answer, as opposed to a failure to get an answer. */
export interface Refusal {
  type: string;
  retriable: boolean;
}

export function refusalOf(error: unknown): Refusal | undefined {
  const cause = rootCause(error);
  if (!(cause instanceof Error && 'type' in cause && typeof cause.type === 'string')) return undefined;
  return { type: cause.type, retriable: 'retriable' in cause && cause.retriable === true };
}

export function reasonOf(error: unknown): string {
  const cause = rootCause(error);
  if (cause instanceof Error && cause.name === 'KafkaJSConnectionClosedError') {
    return 'the broker closed the connection, as it does when it stops or when it expects TLS or SASL';
  }
  const message = messageOf(cause).trim();
  const code = refusalOf(cause)?.type ?? (cause instanceof Error && 'code' in cause ? cause.code : undefined);
  return typeof code === 'string' && !message.includes(code) ? `${message} (${code})` : message;
}
