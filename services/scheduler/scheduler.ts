import { Loop } from '../../shared/loops/loop.js';
import type { Runtime, Service } from '../../shared/runtime/runtime.js';
import { startChecks } from './checks/checks.js';
import { consumeCommands } from './command-consumer.js';
import { consumeEvents } from './events.js';
import { startFiring } from './firing.js';
import { watchSystem } from './gauges.js';
import { startUpkeep } from './upkeep.js';

/** Firing needs only the database, so a bus that is away delays nothing else. */
export function startScheduler(runtime: Runtime): Service {
  const { bus, topics, log } = runtime;
  const ownTopics = [topics.commands, topics.replies, topics.runs, topics.deadLetters, topics.triggers('default')];
  watchSystem(runtime);
  const parts: Service[] = [
    new Loop('Creating topics', log, () => bus.createTopics(ownTopics).then(() => Number.POSITIVE_INFINITY)).start(),
    consumeCommands(runtime),
    consumeEvents(runtime),
    startFiring(runtime),
    ...startUpkeep(runtime),
    ...startChecks(runtime),
  ];
  return {
    stop: async () => {
      await Promise.all(parts.map((part) => part.stop()));
    },
  };
}
