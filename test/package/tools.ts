import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { cacheDir } from '../../scripts/stack/layout.js';
import { runProgram } from '../../scripts/stack/program.js';
import { temporaryFolder } from '../support/environment.js';
import { projectRoot } from '../support/product.js';

/** A newcomer's environment: nothing of Belfry's, nor of the npm that runs these tests. */
export const outside = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(?:BELFRY_|npm_|NODE_ENV|VITEST)/.test(name)),
  ),
  PATH: process.env.PATH?.split(':')
    .filter((folder) => !folder.includes('node_modules'))
    .join(':'),
  // Where SQLite has to be compiled, optimising it takes minutes.
  CFLAGS: '-O0',
  JOBS: 'max',
};

export async function sh(cwd: string, command: string, env: NodeJS.ProcessEnv = outside): Promise<string> {
  const { stdout } = await promisify(execFile)('sh', ['-ec', command], { cwd, env, maxBuffer: 2 ** 26 }).catch(
    (error) => {
      throw new Error(`${command}\n${`${error.stdout}${error.stderr}`.slice(-3000)}`);
    },
  );
  return stdout;
}

/** The folder of a conda-forge environment with these packages. */
export async function condaEnvironment(...packages: string[]): Promise<string> {
  const folder = join(cacheDir, packages.join('_').replaceAll('=', '-'));
  if (!existsSync(join(folder, 'bin')))
    await runProgram('micromamba', ['create', '-y', '-p', folder, '-c', 'conda-forge', ...packages]);
  return folder;
}

/** A newcomer's environment with the Dockerfile's Node, these programs, and npm 12, which skips install scripts. */
export async function withNpm12(...programs: string[]): Promise<NodeJS.ProcessEnv> {
  const [, version] = /^FROM node:([\d.]+)/m.exec(readFileSync(`${projectRoot}Dockerfile`, 'utf8')) ?? [];
  const [node, npm] = [await condaEnvironment(`nodejs=${version}`, ...programs), temporaryFolder()];
  const env = { ...outside, PATH: `${npm}/node_modules/.bin:${node}/bin:${outside.PATH}`, npm_config_nodedir: node };
  await sh(npm, 'npm install --prefer-offline --prefix . npm@12.2.3', env);
  return env;
}
