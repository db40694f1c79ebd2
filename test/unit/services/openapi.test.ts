import { expect, test } from 'vitest';
import { openApiDocument } from '../../../services/api/openapi.js';
import { routes } from '../../../services/api/routes/all.js';

test('each route has an operationId of its own, in camel case', () => {
  const { paths } = openApiDocument() as { paths: Record<string, Record<string, { operationId: string }>> };
  const ids = Object.values(paths).flatMap((methods) => Object.values(methods).map(({ operationId }) => operationId));
  expect(new Set(ids).size).toBe(routes.length);
  for (const id of ids) expect(id).toMatch(/^[a-z]+([A-Z][a-z]+)+$/);
  expect(paths['/api/v1/jobs']?.get?.operationId).toBe('listJobs');
});
