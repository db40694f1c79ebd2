/** `refused`: trying again cannot help. `unsent`: the target saw no request. `sent`: it may have acted on one. */
export type OutboundStage = 'refused' | 'unsent' | 'sent';

/** A request that got no whole reply. It holds no part of the address and no cause, as either may carry a secret. */
export class OutboundError extends Error {
  override readonly name = 'OutboundError';

  constructor(
    readonly stage: OutboundStage,
    message: string,
  ) {
    super(message);
  }
}

export function targetRefused(objection: string): OutboundError {
  return new OutboundError('refused', `The target may not be called: ${objection}`);
}

/** All that is safe to tell of an error from Node, whose messages name the host. */
export function causeOf(error: unknown): string {
  const code = (error as NodeJS.ErrnoException | undefined)?.code ?? 'no error code';
  return code === 'ERR_CANCELED' ? 'aborted' : code;
}
