import fc from 'fast-check';
import { expect } from 'vitest';
import { Refusal } from '../../../schemas/errors.js';

// To hunt: FUZZ_SEED=7 FUZZ_TIMES=100 npx vitest run --project embedded test/unit/fuzz --testTimeout 0
const seed = Number(process.env.FUZZ_SEED ?? 1);
const times = Number(process.env.FUZZ_TIMES ?? 1);

/** `accepts` throws on a fault. Too few inputs on either side would prove little, so that fails as well. */
export async function fuzz<Input>(
  runs: number,
  inputs: fc.Arbitrary<Input>,
  accepts: (input: Input) => boolean | Promise<boolean>,
) {
  const numRuns = runs * times;
  let accepted = 0;
  const property = fc.asyncProperty(inputs, async (input) => {
    if (await accepts(input)) accepted++;
  });
  await fc.assert(property, { seed, numRuns });
  expect(accepted / numRuns, 'the share accepted').toBeGreaterThan(0.1);
  expect(accepted / numRuns, 'the share accepted').toBeLessThan(0.95);
}

/** The value, or nothing after a refusal that says why. Any other error is a fault. */
export function unlessRefused<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    expect(error.issues[0]?.message).toMatch(/\w/);
    return undefined;
  }
}

export const oneOf = (words: string) => fc.constantFrom(...words.split(' '));

export const joined = (...parts: fc.Arbitrary<string | number>[]) => fc.tuple(...parts).map((all) => all.join(''));

const awkward = fc.constantFrom(...'\0\t\r\n "\'\\,-.:/09\u00a0\u2028\ufeff\ud800ßİ５😀', '9'.repeat(30), '__proto__');

/** Valid text with up to three edits, each of which puts in a token, or cuts or repeats a stretch. */
export function mutated(valid: fc.Arbitrary<string>, tokens: fc.Arbitrary<string>): fc.Arbitrary<string> {
  const edit = fc.tuple(
    fc.noBias(fc.nat()),
    fc.nat(4),
    fc.oneof(tokens, tokens, awkward, fc.constant(''), fc.constant(null)),
  );
  return fc.tuple(valid, fc.array(edit, { maxLength: 3 })).map(([start, edits]) =>
    edits.reduce((text, [place, length, token]) => {
      const at = place % (text.length + 1);
      return text.slice(0, at) + (token ?? text.slice(at, at + length).repeat(3)) + text.slice(at + length);
    }, start),
  );
}

const oddValues = [
  ...[
    'null',
    'true',
    '0',
    '-1',
    '1.5',
    '1e400',
    '9007199254740993',
    '""',
    '" "',
    '"\\ud800"',
    '"\\u0000"',
    '[]',
    '{}',
    '[[]]',
  ],
  ...[
    '{"toString":1}',
    '[{"toString":1,"valueOf":1}]',
    '{"__proto__":{"a":1}}',
    '{"length":1e9}',
    '"constructor"',
    '"__proto__"',
  ],
  ...[
    '"3660d"',
    '"0s"',
    '"9998-12-31T23:59:59Z"',
    '"1970-01-01T00:00:00Z"',
    '"0 0 31 2 *"',
    '"{{"',
    '"data.("',
    '"Mars/Olympus"',
  ],
];

/** The JSON of a sample in which up to two values, at any depth, are swapped for odd ones. */
export function reshaped(samples: unknown[]): fc.Arbitrary<string> {
  const swap = fc.tuple(fc.noBias(fc.nat()), fc.constantFrom(...oddValues));
  return fc.tuple(fc.constantFrom(...samples), fc.array(swap, { maxLength: 2 })).map(([sample, swaps]) => {
    const count = countValues(sample);
    let place = -1;
    const marked = JSON.stringify(sample, (_name, value) => {
      place++;
      const index = swaps.findIndex(([at]) => at % count === place);
      return index < 0 ? value : `swap ${index}`;
    });
    return marked.replace(/"swap (\d)"/g, (_mark, index) => String(swaps[index]?.[1]));
  });
}

function countValues(value: unknown): number {
  const members = typeof value === 'object' && value ? Object.values(value) : [];
  return members.reduce((total, member) => total + countValues(member), 1);
}
