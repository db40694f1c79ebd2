import { readFileSync, statSync } from 'node:fs';
import { type BelfryFile, belfryFileSchema } from '../schemas/belfry-file.js';
import { type Issue, messageOf, Refusal } from '../schemas/errors.js';
import { parse } from '../schemas/fields.js';
import { checkDepth, checkSize, decodeText } from '../schemas/json.js';
import { limits } from '../schemas/limits.js';
import type { Environment } from '../shared/settings/settings.js';
import { type Fault, YamlSource } from './yaml/source.js';

export interface LoadedFile {
  file: BelfryFile;
  /** Turns a refusal of `file`, with fields such as `jobs.3.trigger.cron`, into an error that gives the lines. */
  locate(refusal: { issues: Issue[] }): Error;
}

const mostFaultsReported = 20;
// The file's object and its list of jobs lie above each job.
const maxDepth = limits.jsonDepth + 2;

function fileError(path: string, faults: Fault[]): Error {
  const lines = faults
    .toSorted((one, other) => (one.line ?? 0) - (other.line ?? 0))
    .slice(0, mostFaultsReported)
    .map(({ line, message }) => `${path}${line ? `:${line}` : ''}: ${message}`);
  return new Error(lines.join('\n'));
}

function readSource(path: string, environment: Environment): YamlSource {
  try {
    checkSize(statSync(path).size, limits.batchBytes);
    const text = decodeText(readFileSync(path)).replace(/\r\n?/g, '\n');
    return new YamlSource(text, /\.json$/i.test(path) ? 'json' : 'yaml', environment);
  } catch (error) {
    const message = error instanceof Refusal ? error.message : `cannot be read (${messageOf(error)})`;
    throw fileError(path, [{ message }]);
  }
}

/** Reads and checks a belfry file, YAML or JSON, with each `${env:NAME}` filled. */
export function readBelfryFile(path: string, environment: Environment): LoadedFile {
  const source = readSource(path, environment);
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
