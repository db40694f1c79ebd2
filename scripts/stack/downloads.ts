import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { cacheDir } from './layout.js';
import { runProgram } from './program.js';

const condaDir = join(cacheDir, 'conda');
let condaInstall: Promise<string> | undefined;

/** The path of a program from conda-forge. MySQL and Redis share one environment, and so one install. */
export async function condaProgram(name: 'mysqld' | 'redis-server'): Promise<string> {
  const path = join(condaDir, 'bin', name);
  if (!existsSync(path) && !condaInstall) {
    console.error(`Fetching MySQL and Redis into ${condaDir}`);
    const packages = ['mysql-server=8.4', 'redis-server=8'];
    condaInstall = runProgram('micromamba', ['create', '-y', '-p', condaDir, '-c', 'conda-forge', ...packages]);
  }
  await condaInstall;
  return path;
}

/** The server of MySQL's newest series, for the tests that start servers of their own. */
export async function newestMysqld(): Promise<string> {
  const folder = join(cacheDir, 'mysql-9.6');
  const path = join(folder, 'bin', 'mysqld');
  if (!existsSync(path)) {
    console.error(`Fetching MySQL 9 into ${folder}`);
    await runProgram('micromamba', ['create', '-y', '-p', folder, '-c', 'conda-forge', 'mysql-server=9.6']);
  }
  return path;
}

/** The class path of the jars that a pom names. Its folder is named after the pom, so a new version is fetched afresh. */
export async function mavenClassPath(name: string, pom: string): Promise<string> {
  const digest = createHash('sha256').update(await readFile(pom));
  const jarDir = join(cacheDir, `${name}-${digest.digest('hex').slice(0, 8)}`);
  if (!existsSync(jarDir)) {
    console.error(`Fetching ${name} into ${jarDir}`);
    const partial = `${jarDir}.${process.pid}`;
    const goal = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies';
    try {
      await runProgram('mvn', ['-B', '-q', '-f', pom, goal, '-DincludeScope=runtime', `-DoutputDirectory=${partial}`]);
      if (!existsSync(jarDir)) await rename(partial, jarDir);
    } finally {
      await rm(partial, { recursive: true, force: true });
    }
  }
  return join(jarDir, '*');
}
