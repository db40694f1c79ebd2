import type { Reply } from '../../schemas/command.js';

export interface OutgoingCommand {
  /** Commands with one key keep their order. */
  key: string;
  json: string;
}

/** A way to hand commands to Belfry. */
export interface Transport {
  /** Tries once. Returns with a reply for each command, or with none where Belfry replies elsewhere. */
  send(commands: OutgoingCommand[], signal: AbortSignal): Promise<Reply[]>;
  close(): Promise<void>;
}
