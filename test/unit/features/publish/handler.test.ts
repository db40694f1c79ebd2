import { expect, it, vi } from 'vitest';
import { verdictOf } from '../../../../shared/core/handlers/handler.js';
import { type IncomingMessage, MissingTopicError } from '../../../../shared/platform/bus/bus.js';
import { runner as embeddedRunner, message, runWith } from '../../../support/attempt.js';

// As on Kafka, where others can read a topic. publish-embedded.test.ts has the rest.
function runner() {
  const made = embeddedRunner();
  vi.spyOn(made.bus, 'isInProcess', 'get').mockReturnValue(false as never);
  return made;
}

it("puts the run on the user's topic", async () => {
  const { bus, attempt } = runner();
  const seen: IncomingMessage[] = [];
  bus.subscribe({ topic: 'work', group: 'g', from: 'earliest', onBatch: async (batch) => void seen.push(...batch) });
  expect(await attempt('publish', runWith({ topic: 'work' }))).toBeNull();
  expect(seen).toMatchObject([{ value: Buffer.from(message), headers: { 'idempotency-key': 'once-7' } }]);
  await bus.close();
});

it('hands the run over', async () => {
  const { bus, attempt } = runner();
  bus.subscribe({ topic: 'work', group: 'g', from: 'earliest', onBatch: async () => {} });
  const result = await attempt('publish', runWith({ topic: 'work', awaitResult: true }));
  expect(verdictOf(result)).toEqual({ kind: 'hand-over' });
});

it.each(['belfry.commands', 'belfry.runs', 'belfry.triggers.default'])('refuses %s', async (topic) => {
  const { bus, failure } = runner();
  expect(await failure('publish', runWith({ topic }))).toMatchObject({ kind: 'permanent' });
  expect(await bus.positions(topic)).toEqual({});
});

it('does not know the outcome of a publish that was not acknowledged', async () => {
  const { bus, failure } = runner();
  await bus.close();
  expect(await failure('publish', runWith({ topic: 'work' }))).toMatchObject({ kind: 'unknown' });
});

it('knows that nothing was sent to a missing topic', async () => {
  const { bus, failure } = runner();
  bus.publish = () => Promise.reject(new Error('no such topic', { cause: new MissingTopicError() }));
  expect(await failure('publish', runWith({ topic: 'work' }))).toMatchObject({ kind: 'plain' });
});
