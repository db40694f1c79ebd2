import { messageOf, refusal, within } from '../../../schemas/errors.js';
import { callerKey, jobKey, parse } from '../../../schemas/fields.js';
import { boundedJson, parseJson } from '../../../schemas/json.js';
import { describeBytes, limits } from '../../../schemas/limits.js';
import { hashOf } from '../../base/hash.js';
import type { Secrets } from '../../base/secrets.js';
import { isSystemJob } from '../access/system-jobs.js';
import type { SpawnRequest } from '../handlers/handler.js';
import { PermanentError } from '../handlers/handler.js';
import type { RunRow } from '../runs/run-row.js';
import type { Spawn } from '../runs/spawn.js';
import { extendKey } from '../runs/spawn.js';
/** The runs that an attempt asks for. They are stored with its success, or not at all. */
export class Spawns {
  readonly list: Spawn[] = [];
  private bytes = 0;
  /** A hash of each spawn's input, by its job and key. */
  private readonly inputs = new Map<string, string>();
  /** For each job, how many keys were made for it. */
  private readonly keysMade = new Map<string, number>();

  constructor(
    private readonly parent: Pick<RunRow, 'runKey' | 'generation' | 'traceparent'>,
    private readonly secrets: Secrets,
  ) {}

  add(request: SpawnRequest): void {
    try {
      this.take(request);
    } catch (error) {
      throw new PermanentError(`Cannot spawn that run: ${messageOf(error)}`);
    }
  }

  private take(request: SpawnRequest): void {
    const job = within('job', () => parse(jobKey, request.job));
    const isKeyMade = (request.key ?? null) === null;
    const runKey = isKeyMade ? this.makeKey(job) : within('key', () => parse(callerKey, request.key));
    if (this.secrets.redact(runKey) !== runKey) throw refusal('invalid', 'key', 'must not hold a secret');
    const given = within('input', () => boundedJson(request.input, limits.messageBytes));
    const [hash, earlier] = [hashOf(parseJson(given)), this.inputs.get(`${job} ${runKey}`)];
    if (earlier === hash) return;
    if (earlier) {
      const fix = 'One key makes one run, so give each its own, or leave the key out';
      throw refusal('conflict', 'key', `"${runKey}" was already spawned for ${job}, with another input. ${fix}`);
    }
    const { json: input, fault: inputFault } = this.secrets.maskJson(given, 'input');
    this.bytes += Buffer.byteLength(input);
    if (this.list.length >= limits.spawnsPerRun || this.bytes > limits.spawnBytesPerRun) {
      const most = `${limits.spawnsPerRun} runs and ${describeBytes(limits.spawnBytesPerRun)} of input`;
      throw refusal('too-large', '', `one run may spawn at most ${most}`);
    }
    this.inputs.set(`${job} ${runKey}`, hash);
    const traceparent = this.parent.traceparent ?? undefined;
    // A system job's keys already say what may happen only once.
    const generation = isSystemJob(job) ? 0 : this.parent.generation;
    this.list.push({ job, source: 'spawn', runKey, generation, isKeyMade, input, inputFault, traceparent });
  }

  private makeKey(job: string): string {
    for (;;) {
      const count = (this.keysMade.get(job) ?? 0) + 1;
      this.keysMade.set(job, count);
      const key = count === 1 ? this.parent.runKey : extendKey(this.parent.runKey, `#${count}`);
      if (!this.inputs.has(`${job} ${key}`)) return key;
    }
  }
}
