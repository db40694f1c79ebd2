export type { JobDefinition } from './schemas/job.js';
export type { Run } from './schemas/run.js';
export type { ClientOptions, Receipt, SendOptions } from './sdk/node/client.js';
export { Client, DeliveryError, Refusal } from './sdk/node/client.js';
export type { WorkerOptions } from './sdk/node/worker.js';
export { Worker } from './sdk/node/worker.js';
export type { Handler, RunContext } from './shared/core/handlers/handler.js';
export { HandOver, PermanentError, RetryAfterError, UnknownOutcomeError } from './shared/core/handlers/handler.js';
