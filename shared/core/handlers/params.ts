import type { z } from 'zod';
import { messageOf, Refusal, within } from '../../../schemas/errors.js';
import { parse } from '../../../schemas/fields.js';
import { PermanentError } from './handler.js';

/** A value that is wrong now will be wrong on every attempt. */
export function readChecked<Value>(field: string, schema: z.ZodType<Value>, value: unknown): Value {
  try {
    return within(field, () => parse(schema, value));
  } catch (error) {
    throw new PermanentError(messageOf(error));
  }
}

/** Parameters are checked when a job is saved, but only now are their secrets filled. */
export function readParams<Params>(schema: z.ZodType<Params>, params: unknown): Params {
  return readChecked('params', schema, params);
}

/** Fails the run for good if the work refuses something under `field`. */
export function refusalsArePermanent<Result>(field: string, work: Promise<Result>): Promise<Result> {
  return work.catch((error: unknown) => {
    throw error instanceof Refusal ? new PermanentError(error.under(field).message) : error;
  });
}
