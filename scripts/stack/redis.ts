import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { condaProgram } from './downloads.js';
import { ports, stackDir, variables } from './layout.js';
import type { Placement, Server } from './server.js';

function options({ bindAddress, dataDir }: Placement): string {
  return `bind ${bindAddress}
port ${ports.redis}
protected-mode no
dir "${dataDir}"
# Nothing is kept: Belfry must cope with a Redis that comes back empty.
save ""
# The command line is how the stack recognises its own process.
set-proc-title no
`;
}

export const redis: Server = {
  name: 'redis',
  variable: 'BELFRY_REDIS_URL',
  ports: [ports.redis],

  async configure(placement: Placement): Promise<void> {
    await writeFile(join(stackDir, 'redis', 'redis.conf'), options(placement));
  },

  async prepare({ configDir, dataDir }: Placement): Promise<[string, ...string[]]> {
    await mkdir(dataDir, { recursive: true });
    return [await condaProgram('redis-server'), join(configDir, 'redis.conf')];
  },

  async probe(): Promise<void> {
    const client = new Redis(variables.BELFRY_REDIS_URL, { retryStrategy: () => null, commandTimeout: 5000 });
    // The ping rejects as well.
    client.on('error', () => {});
    await client.ping();
    client.disconnect();
  },
};
