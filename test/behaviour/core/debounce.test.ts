import { randomUUID } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { parseJson } from '../../../schemas/json.js';
import { purgeHistory } from '../../../services/scheduler/maintenance.js';
import { listDeadLetters, type Received } from '../../../shared/core/events/dead-letters.js';
import { ingestEvents } from '../../../shared/core/events/ingest.js';
import { openGate } from '../../../shared/core/runs/gate.js';
import { limited } from '../../support/limited.js';
import { upTo } from '../../support/notifying.js';

const topic = `test.${randomUUID()}`;
const triggerOf = (debounce: object | undefined, more: object = {}) => ({
  event: { topic, key: 'data.id', debounce: debounce && { by: 'data.user', wait: '30s', ...debounce }, ...more },
});

async function debouncing(debounce: object = {}, event: object = {}, definition: object = {}) {
  const steps = await limited({ trigger: triggerOf(debounce, event), ...definition });
  const { rig } = steps;
  const read = (...messages: Received[]) => ingestEvents(rig.runtime, messages);
  /** Sent now, and not yet read. */
  const message = (id: string, user: unknown = 'ana', more = {}) => rig.message(topic, { id, user, ...more });
  return {
    ...steps,
    read,
    message,
    emit: async (...given: Parameters<typeof message>) => (await read(message(...given)))[0],
    /** Lets time pass with the topic read to its end, and answers the ids in the inputs of what then runs. */
    after: async (duration: string) => {
      await rig.pass(duration);
      await openGate(rig.runtime, 'a', rig.now);
      const claims = await rig.claim();
      await rig.finish(claims);
      const ids = claims.map(({ run }) => parseJson(String(run.input)).id);
      expect(claims.map(({ run }) => run.runKey)).toEqual(ids);
      return ids.sort();
    },
  };
}

describe.each([
  ['in order', (index: number) => index],
  ['backwards', (index: number) => 49 - index],
  ['shuffled', (index: number) => (index * 37 + 11) % 50],
])('fifty events of one user that come %s', (_order, placeOf) => {
  it.each(['one by one', 'in one batch'])(
    '%s make one run with the last input, whatever is sent again',
    async (how) => {
      const { rig, read, message, after } = await debouncing();
      const sent = upTo(50).map((index) => {
        rig.now += 100;
        return message(`e${index}`);
      });
      const messages = upTo(50).map((index) => sent[placeOf(index)]);
      if (how === 'in one batch') await read(...messages, ...messages);
      else for (const each of messages) await read(each);
      await rig.pass('20s');
      await read(...messages);
      expect([await after('9999ms'), await after('1ms')]).toEqual([[], ['e49']]);
      const replayed = await ingestEvents(rig.runtime, sent, { onlyJob: 'a' });
      expect(replayed.map(({ duplicates }) => duplicates)).toEqual(Array(50).fill(1));
      expect([await after('1h'), await rig.states('a')]).toEqual([[], ['succeeded']]);
    },
  );
});

it('waits for each value of by apart, by every digit', async () => {
  const { emit, after } = await debouncing();
  await emit('a1', 9007199254740993n);
  await emit('b1', 9007199254740992n);
  expect(await after('20s')).toEqual([]);
  expect(await emit('a2', '9007199254740993')).toMatchObject({ runs: 0, debounced: 1 });
  expect([await after('10s'), await after('20s')]).toEqual([['b1'], ['a2']]);
});

it('has one wait for the whole job without by', async () => {
  const { emit, after } = await debouncing({ by: undefined });
  for (const user of ['ana', 'bo']) await emit(user, user);
  expect(await after('30s')).toEqual(['bo']);
});

it('makes a new run of an event that comes while the last one runs', async () => {
  const { rig, emit, after } = await debouncing();
  await emit('e1');
  await rig.pass('30s');
  await openGate(rig.runtime, 'a', rig.now);
  const running = await rig.claim();
  expect(await emit('e2')).toMatchObject({ runs: 1 });
  await rig.finish(running);
  expect([await after('30s'), (await rig.runs('a')).map(({ input }) => input.id)]).toEqual([['e2'], ['e1', 'e2']]);
});

it('does not start a run while a later event may sit unread', async () => {
  const { rig, emit, message, read, after, runOf } = await debouncing();
  await emit('e1');
  await rig.pass('29s');
  const unread = message('e2');
  await rig.pass('10s');
  expect(await rig.claim()).toEqual([]);
  expect(await runOf('e1')).toMatchObject({ reasonCode: 'debounce', reason: expect.stringContaining(topic) });
  await read(unread);
  expect([await after('19s'), await after('1s')]).toEqual([[], ['e2']]);
});

it("is not held back, nor made to drop later events, by a sender's clock that is ahead", async () => {
  const { rig, emit, message, read, after } = await debouncing();
  await read({ ...message('ahead'), timestamp: rig.now + 3_600_000 });
  expect(await after('30s')).toEqual(['ahead']);
  await emit('next');
  expect(await after('30s')).toEqual(['next']);
});

it('known failure 10: no hidden cap cuts a long debounce short, and a maxWait below wait is refused', async () => {
  const { rig, emit, after } = await debouncing({ wait: '2d' });
  for (const day of upTo(4)) {
    await emit(`e${day}`);
    expect(await after('47h')).toEqual([]);
  }
  expect(await after('1h')).toEqual(['e3']);
  await expect(rig.add('b', { trigger: triggerOf({ maxWait: '29s' }) })).rejects.toThrow(/maxWait.*shorter than wait/);
});

it('known failure 11: an older event does not overwrite a newer one, before its run or after', async () => {
  const { rig, emit, message, read, after } = await debouncing();
  const [old, older] = [message('old'), message('older')];
  await rig.pass('1s');
  await emit('new');
  await read(old);
  expect(await after('30s')).toEqual(['new']);
  await read(older);
  expect(await after('1h')).toEqual([]);
});

it('known failure 11: an event just before maxWait does not carry the run past it', async () => {
  const { emit, after } = await debouncing({ maxWait: '1m' });
  for (const [index, duration] of ['25s', '25s', '9999ms'].entries()) {
    await emit(`e${index}`);
    expect(await after(duration)).toEqual([]);
  }
  await emit('last');
  expect(await after('1ms')).toEqual(['last']);
  await emit('next');
  expect([await after('29s'), await after('1s')]).toEqual([[], ['next']]);
});

it('known failure 12: a duplicate that is sent anew neither extends the wait nor runs again', async () => {
  const { emit, after } = await debouncing();
  const repeat = async () => {
    for (const id of ['e2', 'e1']) expect(await emit(id)).toMatchObject({ duplicates: 1, debounced: 0 });
  };
  for (const id of ['e1', 'e2']) await emit(id);
  await after('20s').then(repeat);
  expect(await after('10s')).toEqual(['e2']);
  await repeat();
  expect(await after('1h')).toEqual([]);
});

it('remembers absorbed keys after debounce is removed, and for as long as the history', async () => {
  const { rig, emit, after, rowsIn } = await debouncing();
  for (const id of ['e1', 'e2']) await emit(id);
  await rig.add('a', { trigger: triggerOf(undefined) });
  expect(await after('30s')).toEqual(['e2']);
  await rig.pass('1d');
  await purgeHistory(rig.runtime);
  expect(await emit('e1')).toMatchObject({ duplicates: 1 });
  await rig.pass('31d');
  await purgeHistory(rig.runtime);
  expect([await rowsIn('absorbed_keys'), await rowsIn('debounces')]).toEqual([0, 0]);
});

it('goes on gathering events while its job is stopped', async () => {
  const { rig, emit, after } = await debouncing();
  await rig.send('stop', 'a');
  for (const id of ['e1', 'e2']) await emit(id).then(() => after('1m'));
  await rig.send('start', 'a');
  expect(await after('0s')).toEqual(['e2']);
});

it('gives every shard the latest event, and a limit the key of that input', async () => {
  const { emit, after } = await debouncing({}, {}, { shards: 2, rate: { limit: '2/h', by: 'input.shop' } });
  await emit('e0', 'bo', { shop: 'x' });
  expect(await after('30s')).toEqual(['e0', 'e0']);
  await emit('e1', 'ana', { shop: 'x' });
  await emit('e2', 'ana', { shop: 'y' });
  expect(await after('30s')).toEqual(['e2', 'e2']);
});

it("never takes a cancel's value for the key of another user's event", async () => {
  const cancelOn = { topic: `${topic}.paid`, key: 'data.user' };
  const { rig, emit, after } = await debouncing({}, { cancelOn });
  await emit('1001', 1002);
  await emit('1002', 7);
  await rig.emit(cancelOn.topic, { user: 1002 });
  expect(await after('30s')).toEqual(['1002']);
});

it('lets cancelOn cancel by the value of by all that was sent before it, in whatever order they are read', async () => {
  const cancelOn = { topic: `${topic}.paid`, key: 'data.user' };
  const { rig, emit, message, read, after } = await debouncing({}, { cancelOn });
  for (const user of 'ab') await emit(`${user}1`, user);
  const overtaken = message('c1', 'c');
  await rig.pass('1s');
  const cancels = ['a', 'c'].map((user) => rig.message(cancelOn.topic, { user }));
  expect(await read(...cancels, overtaken)).toMatchObject([{ cancelled: 1 }, { cancelled: 0 }, { runs: 0 }]);
  expect(await after('30s')).toEqual(['b1']);
  for (const user of 'ac') await emit(`${user}2`, user);
  await read(...cancels);
  expect(await after('30s')).toEqual(['a2', 'c2']);
});

it('says how many events a run has, and which run stands for an absorbed key', async () => {
  const { emit, after, runOf, why } = await debouncing();
  for (const id of ['e1', 'e2', 'e3']) await emit(id);
  const { id, reasonCode, reason } = await runOf('e3');
  expect([reasonCode, reason]).toEqual(['debounce', expect.stringContaining('3 so far')]);
  await after('30s');
  expect(await why('e1')).toMatch(new RegExp(`"e1" was debounced: run ${id} .*\\(event e3\\) succeeded`));
});

it('makes a dead letter of an event on which by fails, and goes on', async () => {
  const { rig, message, read, after } = await debouncing();
  await read(rig.message(topic, { id: 'bad' }), message('good'));
  expect(await after('30s')).toEqual(['good']);
  const { items } = await listDeadLetters(rig.runtime.store, {}, { limit: 10 });
  expect(items).toMatchObject([{ reason: expect.stringMatching(/debounce\.by.*user/) }]);
});

it.each([
  [{ by: 'data.id' }, {}, /event\.key.*differ from debounce\.by/],
  [{}, { delay: '1m' }, /event\.delay.*cannot go with debounce/],
  [{ by: 'input.user' }, {}, /debounce\.by.*input/],
])('refuses a debounce with %j beside %j', async (debounce, event, words) => {
  await expect(debouncing(debounce, event)).rejects.toThrow(words);
});
