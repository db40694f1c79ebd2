export const clustered = process.env.TEST_MODE === 'cluster';

/** A connection setting of the real stack. Without it a cluster suite fails; it never skips. */
export function stackSetting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set. Run "npm run stack -- up", then "npm run test:cluster".`);
  return value;
}
