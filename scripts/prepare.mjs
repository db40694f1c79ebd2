// Installs and builds whatever is missing or stale, so that a fresh clone needs nothing but Node.
// Plain JavaScript, because it runs before TypeScript is installed.
import { spawnSync } from 'node:child_process';
import { chmodSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const sources = [
  'index.ts',
  'tsconfig.json',
  'tsconfig.build.json',
  'cli',
  'sdk/node',
  'services',
  'shared',
  'schemas',
];
const buildStamp = 'dist/.built';

function changedAt(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return 0;
  if (!stats.isDirectory()) return stats.mtimeMs;
  return Math.max(stats.mtimeMs, ...readdirSync(path).map((name) => changedAt(join(path, name))));
}

// Progress goes to standard error: `npm run stack -- env` is read by shells.
function npm(notice, ...args) {
  console.error(notice);
  const { status } = spawnSync('npm', args, { stdio: ['ignore', 2, 2], shell: process.platform === 'win32' });
  if (status !== 0) process.exit(status ?? 1);
}

// npm writes its own record of an install a moment before it saves the lock file.
const isInstalled = changedAt('package-lock.json') <= changedAt('node_modules/.package-lock.json') + 2000;
if (!isInstalled && !process.argv.includes('--no-install')) {
  npm('Installing dependencies. Where SQLite has to be compiled, this takes a few minutes.', 'ci', '--include=dev');
}
if (!process.argv.includes('--no-build') && Math.max(...sources.map(changedAt)) > changedAt(buildStamp)) {
  // What was built from a file that is gone would end up in the package.
  rmSync('dist', { recursive: true, force: true });
  npm('Building Belfry.', 'run', '--silent', 'build');
  // npm link points at it, and sets its mode only once.
  chmodSync('dist/cli/main.js', 0o755);
  writeFileSync(buildStamp, '');
}
