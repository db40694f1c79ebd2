import { z } from 'zod';

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** For a larger document to embed. It describes the clean spelling of each value; Belfry reads more than that. */
export function toJsonSchema(schema: z.ZodType): JsonSchema {
  const { $schema: _draft, ...described } = z.toJSONSchema(schema, { unrepresentable: 'any' });
  return described;
}
