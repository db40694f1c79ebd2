import { Batcher } from '../../base/loops/batcher.js';
import { Loop } from '../../base/loops/loop.js';
import type { Runtime, Service } from '../../platform/runtime/runtime.js';
import type { Follower, RemoteHandler } from './follower.js';
import { type Followed, follow, storeFollowed, type Taken, takeDue } from './poll.js';

const pollsAtOnce = 100;
const interval = 500;

/** Follows the tasks of every runner. The polls go on side by side, so a machine that hangs holds up only its own. */
export function startFollowing(runtime: Runtime, handlers: RemoteHandler[]): Service {
  const followers = Object.fromEntries(handlers.flatMap((handler) => Object.entries(handler.followers ?? {})));
  const results = new Batcher<Followed, undefined>(pollsAtOnce, (all) => storeFollowed(runtime, all));
  const polls = new Set<Promise<unknown>>();
  let isBehind = false;
  const begin = (taken: Taken): void => {
    const poll = follow(runtime, followers[taken.task.handler] as Follower, taken)
      .then((followed) => results.submit(followed))
      // The task comes due again when its turn has run out, and the loop tells of an outage.
      .catch((error: unknown) =>
        runtime.log.debug({ err: error }, 'The result of polling a remote task could not be stored'),
      )
      .finally(() => {
        polls.delete(poll);
        if (isBehind) loop.wake();
      });
    polls.add(poll);
  };
  const loop = new Loop('Following remote tasks', runtime.log, async () => {
    const room = pollsAtOnce - polls.size;
    const taken = room > 0 ? await takeDue(runtime.store, Object.keys(followers), room) : [];
    isBehind = taken.length === room;
    taken.forEach(begin);
    return interval;
  }).start();
  return { stop: () => loop.stop().then(async () => void (await Promise.all(polls))) };
}
