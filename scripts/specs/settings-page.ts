import { z } from 'zod';
import { environmentSchema } from '../../schemas/settings.js';

export function settingsPage(): string {
  const rows = Object.entries(environmentSchema.shape).map(([name, schema]) => {
    const fallback = String(z.safeParse(schema, undefined).data ?? '');
    return `| \`${name}\` | ${fallback && `\`${fallback}\``} | ${schema.description} |`;
  });
  return `# Settings

Belfry reads these environment variables. An empty one counts as unset. With all three of \`BELFRY_MYSQL_URL\`,
\`BELFRY_KAFKA_BROKERS\` and \`BELFRY_REDIS_URL\` it is a member of a cluster; with none it is embedded.

| Variable | Default | Meaning |
|---|---|---|
${rows.join('\n')}
| \`BELFRY_SECRET_NAME\` |  | The value of \`\${secret:NAME}\`. Only the worker that uses it needs it. |

\`npm run generate\` writes this page from \`schemas/settings.ts\`.
`;
}
