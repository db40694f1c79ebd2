import { createRequire } from 'node:module';
import kafkajs from 'kafkajs';

export const RequestQueue = createRequire(import.meta.url)('kafkajs/src/network/requestQueue/index.js');

/** What all of a program's kafkajs clients share. */
export const sharedParts = () => [
  { ...kafkajs.CompressionCodecs },
  Object.getOwnPropertyDescriptors(RequestQueue.prototype),
];

/** Taken when the worker starts, before any test file has loaded Belfry. */
export const originalParts = sharedParts();
