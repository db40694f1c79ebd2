import type { z } from 'zod';
import { type JsonSchema, toJsonSchema } from '../../schemas/json-schema.js';
import { problemSchema } from './problem.js';
import type { Route } from './route.js';
import { apiPrefix, routes } from './routes/all.js';

function parameters(place: 'path' | 'query', schema: z.ZodType | undefined): object[] {
  const { properties = {} } = schema ? toJsonSchema(schema) : {};
  return Object.entries(properties).map(([name, each]) => ({
    name,
    in: place,
    required: place === 'path',
    schema: each,
  }));
}

function content(schema: JsonSchema, type = 'application/json'): object {
  return { [type]: { schema } };
}

function operation({ summary, path, query, body, status = 200, response }: Route): object {
  return {
    summary,
    parameters: [...parameters('path', path), ...parameters('query', query)],
    ...(body && { requestBody: { content: content(toJsonSchema(body)) } }),
    responses: {
      [status]: { description: 'Done.', content: content(toJsonSchema(response)) },
      default: { $ref: '#/components/responses/problem' },
    },
  };
}

export function openApiDocument(): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    const url = apiPrefix + route.url;
    paths[url] = { ...paths[url], [route.method.toLowerCase()]: operation(route) };
  }
  const problem = content(toJsonSchema(problemSchema), 'application/problem+json');
  return {
    openapi: '3.1.0',
    info: { title: 'Belfry', version: '1' },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      responses: { problem: { description: 'A problem that names the field and the fix.', content: problem } },
    },
  };
}
