import { expect } from 'vitest';
import { parseJson } from '../../schemas/json.js';
import type { TestEnvironment } from '../support/environment.js';
import { belfry } from '../support/product.js';

/** The built command, as a person in UTC would type it. Each method checks the exit code and the streams. */
export function terminal(settings: TestEnvironment) {
  const type = (line: string) => {
    const words = (line.match(/'[^']*'|\S+/g) ?? []).map((word) => word.replace(/^'|'$/g, ''));
    return belfry({ ...settings, TZ: 'UTC', USER: 'ada' }, ...words);
  };
  const ok = async (line: string): Promise<string> => {
    const { code, stdout, stderr } = await type(line);
    expect(code, `${line}\n${stderr}`).toBe(0);
    return stdout;
  };
  return {
    type,
    ok,
    // biome-ignore lint/suspicious/noExplicitAny: tests read whatever the verb prints
    json: async (line: string): Promise<any> => parseJson(await ok(`${line} --json`)),
    /** Answers standard error. */
    fails: async (line: string): Promise<string> => {
      const { code, stdout, stderr } = await type(line);
      expect({ code, stdout }, line).toEqual({ code: 1, stdout: '' });
      return stderr;
    },
  };
}
