import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { z } from 'zod';
import { openApiDocument } from '../services/api/openapi.js';
import { belfryFileSchema } from '../shared/features/belfry-file/schema.js';
import { asyncApiDocument } from './specs/asyncapi.js';
import { settingsPage } from './specs/settings-page.js';

function json(document: object): string {
  return `${JSON.stringify(document, null, 2)}\n`;
}

const files: Record<string, string> = {
  // Draft 7 is the one that every editor reads.
  'docs/spec/belfry-file.schema.json': json(z.toJSONSchema(belfryFileSchema, { target: 'draft-7' })),
  'docs/spec/asyncapi.json': json(asyncApiDocument()),
  'docs/spec/openapi.json': json(openApiDocument()),
  'docs/reference/settings.md': settingsPage(),
};

for (const [path, text] of Object.entries(files)) {
  if (!process.argv.includes('--check')) {
    writeFileSync(path, text);
  } else if (!existsSync(path) || readFileSync(path, 'utf8') !== text) {
    console.error(`${path} is stale. Run "npm run generate".`);
    process.exitCode = 1;
  }
}
