import { messageOf, refusal, within } from '../../schemas/errors.js';
import { callerKey, jobKey, parse } from '../../schemas/fields.js';
import { boundedJson } from '../../schemas/json.js';
import { describeBytes, limits } from '../../schemas/limits.js';
import type { Spawn } from '../runs/finish.js';
import type { RunRow } from '../runs/run-row.js';
import type { Secrets } from '../secrets/secrets.js';
import { PermanentError, type SpawnRequest } from './handler.js';

/** The runs that an attempt asks for. They are stored with its success, or not at all. */
export class Spawns {
  readonly list: Spawn[] = [];
  private bytes = 0;

  constructor(
    private readonly parent: Pick<RunRow, 'runKey' | 'traceparent'>,
    private readonly secrets: Secrets,
  ) {}

  add(request: SpawnRequest): void {
    try {
      this.list.push(this.check(request));
    } catch (error) {
      throw new PermanentError(`Cannot spawn that run: ${messageOf(error)}`);
    }
  }

  private check(request: SpawnRequest): Spawn {
    const job = within('job', () => parse(jobKey, request.job));
    const runKey = within('key', () => parse(callerKey, request.key ?? this.parent.runKey));
    if (this.secrets.redact(runKey) !== runKey) throw refusal('invalid', 'key', 'must not hold a secret');
    const input = within('input', () => this.secrets.redactJson(boundedJson(request.input, limits.messageBytes)));
    this.bytes += Buffer.byteLength(input);
    if (this.list.length >= limits.spawnsPerRun || this.bytes > limits.spawnBytesPerRun) {
      const most = `${limits.spawnsPerRun} runs and ${describeBytes(limits.spawnBytesPerRun)} of input`;
      throw refusal('too-large', '', `one run may spawn at most ${most}`);
    }
    return { job, source: 'spawn', runKey, input, traceparent: this.parent.traceparent ?? undefined };
  }
}
