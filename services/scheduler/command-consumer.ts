import { applyCommands } from '../../shared/commands/apply-commands.js';
import { type Order, orderFromMessage } from '../../shared/commands/order.js';
import type { Runtime, Service } from '../../shared/runtime/runtime.js';

/** The offset is committed after the transaction, so a crash repeats commands and never loses one. */
export function consumeCommands(runtime: Runtime): Service {
  const subscription = runtime.bus.subscribe({
    topic: runtime.topics.commands,
    group: `${runtime.settings.topicPrefix}.scheduler`,
    from: 'earliest',
    onBatch: async (messages) => {
      const orders: Order[] = [];
      for (const message of messages) orders.push(await orderFromMessage(runtime, message));
      await applyCommands(runtime, orders);
    },
  });
  return { stop: () => subscription.close() };
}
