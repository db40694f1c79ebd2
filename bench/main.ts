import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';

// It empties and reconfigures its servers, so it has a stack of its own. The stack's modules read this as they load.
process.env.STACK_PORT ||= '24440';
const { remove, servers, start } = await import('../scripts/stack/stack.js');
const { killChildren } = await import('./child.js');
const { Figures } = await import('./figures.js');
const { parts } = await import('./parts.js');
const { fullSizes, tinySizes } = await import('./sizes.js');

const { values, positionals } = parseArgs({
  options: { json: { type: 'boolean' }, quick: { type: 'boolean' }, tiny: { type: 'boolean' } },
  allowPositionals: true,
});
if (positionals.some((name) => !Object.hasOwn(parts, name))) {
  console.error(`Usage: npm run bench -- [--quick] [--tiny] [--json] [${Object.keys(parts).join('] [')}]`);
  process.exit(2);
}
const slowParts = ['quartz', 'pgBoss', 'fairness', 'rate', 'sustained'];
const isWanted = (name: string): boolean =>
  positionals.length > 0 ? positionals.includes(name) : !(values.quick && slowParts.includes(name));

async function leave(code: number): Promise<never> {
  killChildren();
  await remove();
  process.exit(code);
}
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => leave(1));

try {
  await remove();
  await start(servers);
  const figures = new Figures();
  const bench = { figures, sizes: values.tiny ? tinySizes : fullSizes, rounds: values.quick || values.tiny ? 1 : 3 };
  for (const [name, part] of Object.entries(parts)) if (isWanted(name)) await part(bench);
  console.log(
    `\n${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}\n\n${figures.tables()}`,
  );
  if (values.json) console.log(JSON.stringify({ ratios: figures.ratios() }));
  await leave(0);
} catch (error) {
  console.error(error);
  await leave(1);
}
