import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../../shared/platform/runtime/settings.js';

/** In embedded mode the data folder must already be open, and so this process's alone. */
export function adminToken({ token, cluster, dataFolder }: Settings): string {
  if (token) return token;
  if (cluster)
    throw new Error('A cluster serves its API only with an admin token. Set BELFRY_TOKEN to a long random text');
  const path = join(dataFolder, 'token');
  const kept = existsSync(path) ? readFileSync(path, 'utf8').trim() : '';
  const made = kept || randomBytes(24).toString('base64url');
  if (!kept) writeFileSync(path, made, { mode: 0o600 });
  return made;
}
