import { Batcher } from '../../../shared/loops/batcher.js';
import { Loop } from '../../../shared/loops/loop.js';
import type { Runtime, Service } from '../../../shared/runtime/runtime.js';
import { type Followed, follow, storeFollowed, type Taken, takeDue } from './follow.js';
import type { Follower } from './follower.js';

const looksAtOnce = 100;
const interval = 500;

/** Follows the errands of every runner. The looks go on side by side, so a machine that hangs holds up only its own. */
export function startFollowing(runtime: Runtime, followers: Record<string, Follower>): Service {
  const findings = new Batcher<Followed, undefined>(looksAtOnce, (all) => storeFollowed(runtime, all));
  const looks = new Set<Promise<unknown>>();
  let isBehind = false;
  const begin = (taken: Taken): void => {
    const look = follow(runtime, followers[taken.errand.handler] as Follower, taken)
      .then((followed) => findings.submit(followed))
      // The errand comes due again when its turn has run out, and the loop tells of an outage.
      .catch((error: unknown) => runtime.log.debug({ err: error }, 'What was found of an errand could not be stored'))
      .finally(() => {
        looks.delete(look);
        if (isBehind) loop.wake();
      });
    looks.add(look);
  };
  const loop = new Loop('Following errands', runtime.log, async () => {
    const room = looksAtOnce - looks.size;
    const taken = room > 0 ? await takeDue(runtime.store, Object.keys(followers), room) : [];
    isBehind = taken.length === room;
    taken.forEach(begin);
    return interval;
  }).start();
  return { stop: () => loop.stop().then(async () => void (await Promise.all(looks))) };
}
