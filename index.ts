export type { JobDefinition } from './schemas/job.js';
export type { Run } from './schemas/run.js';
export type { ClientOptions, Receipt, SendOptions } from './shared/client/client.js';
export { Client, DeliveryError, Refusal } from './shared/client/client.js';
export type { Handler, RunContext } from './shared/worker/handler.js';
export { HandOver, PermanentError, RetryAfterError, UnknownOutcomeError } from './shared/worker/handler.js';
export type { WorkerOptions } from './shared/worker/worker.js';
export { Worker } from './shared/worker/worker.js';
