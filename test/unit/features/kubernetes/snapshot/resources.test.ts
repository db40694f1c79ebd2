import { describe, expect, it } from 'vitest';
import { podSpecSchema } from '../../../../../shared/features/kubernetes/snapshot/objects.js';
import { inUnits, millicore, parseQuantity } from '../../../../../shared/features/kubernetes/snapshot/quantity.js';
import { resourcesOf } from '../../../../../shared/features/kubernetes/snapshot/resources.js';

const one = 10n ** 9n;

describe('a quantity', () => {
  it.each<[string, bigint]>([
    ['0', 0n],
    ['2', 2n * one],
    ['+2.', 2n * one],
    ['.5', one / 2n],
    ['5n', 5n],
    ['5u', 5000n],
    ['250m', one / 4n],
    ['1.5k', 1500n * one],
    ['128M', 128_000_000n * one],
    ['1G', one * one],
    ['1T', 10n ** 12n * one],
    ['1P', 10n ** 15n * one],
    ['1E', 10n ** 18n * one],
    ['1Ki', 1024n * one],
    ['0.5Mi', 2n ** 19n * one],
    ['1.5Gi', 3n * 2n ** 29n * one],
    ['1Ti', 2n ** 40n * one],
    ['1Pi', 2n ** 50n * one],
    ['7Ei', 7n * 2n ** 60n * one],
    ['129e6', 129_000_000n * one],
    ['1E3', 1000n * one],
    ['1.5e+2', 150n * one],
    ['25e-3', one / 40n],
    ['1e-999999999', 1n],
    ['9007199254740993', 9007199254740993n * one],
  ])('reads %s exactly', (text, amount) => expect(parseQuantity(text)).toBe(amount));

  it.each(['', '.', 'm', '1K', '1ki', '1MiB', '1e', '1e3m', '1 Gi', '-1'])('is not "%s"', (text) =>
    expect(parseQuantity(text)).toBeUndefined(),
  );

  it('is capped at what can be stored', () => {
    expect(inUnits(parseQuantity('1e999999999') ?? 0n, millicore)).toBe(Number.MAX_SAFE_INTEGER);
  });
});

describe("a replica's resources", () => {
  const of = (spec: object) => Object.values(resourcesOf(podSpecSchema.parse(spec)));
  const asking = (requests?: object, limits?: object) => ({ resources: { requests, limits } });

  it('are rounded once, after the sum', () => {
    const containers = [asking({ cpu: '0.1', memory: '512Ki' }), asking({ cpu: '0.2', memory: '512Ki' })];
    expect(of({ containers })).toEqual([300, null, 1, null]);
  });

  it('tell a zero from nothing, and take a missing request from the limit', () => {
    expect(of({ containers: [{}, asking({ cpu: '0' }, { cpu: '1', memory: '1Gi' })] })).toEqual([0, 1000, 1024, 1024]);
  });

  it('count sidecars, and no other init container', () => {
    const initContainers = [asking({ cpu: '8' }), { ...asking({ cpu: '50m' }), restartPolicy: 'Always' }];
    expect(of({ initContainers, containers: [asking({ cpu: '1' })] })).toEqual([1050, null, null, null]);
  });

  it("are the pod's own where it has them", () => {
    const spec = { containers: [asking({ cpu: '1' })], ...asking(undefined, { cpu: '4', memory: '1Gi' }) };
    expect(of(spec)).toEqual([1000, 4000, 1024, 1024]);
  });
});
