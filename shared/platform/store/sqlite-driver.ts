import { createRequire } from 'node:module';
import type Sqlite from 'better-sqlite3';
import { StoreError } from './store.js';

const require = createRequire(import.meta.url);
const name = 'better-sqlite3';
const compilers = 'Where no prebuilt binary fits, that needs Python, make and a C++ compiler';

function installedMajor(): number | undefined {
  try {
    return Number.parseInt(require(`${name}/package.json`).version, 10);
  } catch {
    return undefined;
  }
}

function unusable(state: string, fix: string): StoreError {
  return new StoreError(`Embedded mode needs the package ${name}, which ${state}. In your project, ${fix}`, 'setup');
}

/**
 * Throws an error that gives the fix, unless SQLite loads. The driver is an optional dependency, so an install succeeds
 * without it. npm picks its version by Node's: 13 comes with binaries, and 12 gets its own by an install script.
 */
export function checkSqliteDriver(): void {
  const newest = Number.parseInt(process.versions.node, 10) >= 22 ? 13 : 12;
  const installed = installedMajor();
  const install = `run "npm install ${name}@${newest}". ${compilers}`;
  if (!installed) throw unusable('is not installed', install);
  // Loading it would crash the process.
  if (installed > newest) throw unusable('is installed for a newer Node', install);
  try {
    const Database: typeof Sqlite = require(name);
    new Database(':memory:').close();
  } catch {
    const approve = `Under npm 12, first run "npm install-scripts approve ${name}"`;
    // Only version 12 can be built by its install script.
    const command = installed === 12 ? `npm rebuild ${name}` : `npm install ${name}@12`;
    throw unusable('has no binary for this Node', `run "${command}". ${approve}. ${compilers}`);
  }
}
