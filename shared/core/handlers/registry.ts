import type { Runtime } from '../../platform/runtime/runtime.js';
import type { HandlerDescriptor, LoadedHandler } from './descriptor.js';

let registered: ReadonlyMap<string, HandlerDescriptor> | undefined;

/** Called when a process is assembled, before it touches a job. */
export function registerHandlers(descriptors: HandlerDescriptor[]): void {
  registered = new Map(descriptors.map((descriptor) => [descriptor.name, descriptor]));
}

function registry(): ReadonlyMap<string, HandlerDescriptor> {
  // Going on would give the jobs of built-in handlers a wrong queue, and skip their grants.
  if (!registered) throw new Error('No handlers are registered. Call installFeatures() first');
  return registered;
}

export function builtInHandlers(): HandlerDescriptor[] {
  return [...registry().values()];
}

/** Nothing, for a user's own handler. */
export function descriptorOf({ handler }: { handler: string }): HandlerDescriptor | undefined {
  return registry().get(handler);
}

/** The built-in handlers that a process of this service can run, by name. */
export async function loadBuiltInHandlers(
  runtime: Runtime,
  service: HandlerDescriptor['service'],
  flags: string[] = [],
): Promise<Map<string, LoadedHandler>> {
  const loaded = new Map<string, LoadedHandler>();
  for (const descriptor of builtInHandlers()) {
    const { name, needsFlag } = descriptor;
    if (descriptor.service !== service || (needsFlag && !flags.includes(needsFlag))) continue;
    const handler = (await descriptor.implementation()).createHandler(runtime);
    if (handler) loaded.set(name, handler);
  }
  return loaded;
}
