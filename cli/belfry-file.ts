import { readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { type Issue, messageOf, Refusal, refusal } from '../schemas/errors.js';
import { parse } from '../schemas/fields.js';
import { checkDepth, checkSize, decodeText } from '../schemas/json.js';
import { limits } from '../schemas/limits.js';
import type { BelfryFile } from '../shared/features/belfry-file/schema.js';
import { belfryFileSchema } from '../shared/features/belfry-file/schema.js';
import type { Environment } from '../shared/platform/runtime/settings.js';
import { type Fault, YamlSource } from './yaml/source.js';

export interface LoadedFile {
  file: BelfryFile;
  /** Turns a refusal of `file`, with fields such as `jobs.3.trigger.cron`, into an error that gives the lines. */
  locate(refusal: { issues: Issue[] }): Error;
}

const mostFaultsReported = 20;
// The file's object and its list of jobs lie above each job.
export const maxDepth = limits.jsonDepth + 2;

function fileError(path: string, faults: Fault[]): Error {
  const lines = faults
    .toSorted((one, other) => (one.line ?? 0) - (other.line ?? 0))
    .slice(0, mostFaultsReported)
    .map(({ line, message }) => `${path}${line ? `:${line}` : ''}: ${message}`);
  return new Error(lines.join('\n'));
}

function readText(path: string, maxBytes: number, refuse: (message: string) => Error): string {
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) throw refusal('invalid', '', 'is a folder, and not a file');
    checkSize(stats.size, maxBytes);
    return decodeText(readFileSync(path)).replace(/\r\n?/g, '\n');
  } catch (error) {
    throw refuse(error instanceof Refusal ? error.message : `cannot be read (${messageOf(error)})`);
  }
}

/** Throws what `refuse` makes, if the file cannot be read at all. */
export function readSource(path: string, environment: Environment, refuse: (message: string) => Error): YamlSource {
  const text = readText(path, limits.batchBytes, refuse);
  // Read here and sent as text, so that no server ever opens a file that a job names.
  const readFile = (named: string): string =>
    readText(
      resolve(dirname(path), named),
      limits.messageBytes,
      (message) => new Error(`the file ${named} ${message}`),
    );
  try {
    return new YamlSource(text, /\.json$/i.test(path) ? 'json' : 'yaml', { environment, readFile });
  } catch (error) {
    throw refuse(`cannot be read (${messageOf(error)})`);
  }
}

/** Reads and checks a belfry file, YAML or JSON, with each `${env:NAME}` and `${file:PATH}` filled. */
export function readBelfryFile(path: string, environment: Environment): LoadedFile {
  const source = readSource(path, environment, (message) => fileError(path, [{ message }]));
  if (source.faults.length > 0) throw fileError(path, source.faults);

  const located = ({ field, message }: Issue): Fault => ({
    line: source.lineOf(field),
    message: field ? `${field}: ${message}` : message,
  });
  const locate: LoadedFile['locate'] = ({ issues }) => fileError(path, issues.map(located));
  try {
    checkDepth(source.value, maxDepth);
    return { file: parse(belfryFileSchema, source.value), locate };
  } catch (error) {
    throw error instanceof Refusal ? locate(error) : error;
  }
}
