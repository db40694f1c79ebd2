import type { z } from 'zod';
import { messageOf, within } from '../../schemas/errors.js';
import { parse } from '../../schemas/fields.js';
import { PermanentError } from '../../shared/worker/handler.js';

/** Parameters are checked when a job is saved, but only now are their secrets filled. */
export function readParams<Params>(schema: z.ZodType<Params>, params: unknown): Params {
  try {
    return within('params', () => parse(schema, params));
  } catch (error) {
    throw new PermanentError(messageOf(error));
  }
}
