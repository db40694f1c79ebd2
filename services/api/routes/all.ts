import type { Route } from '../route.js';
import { definitionRoutes } from './definitions.js';
import { jobRoutes } from './jobs.js';
import { messageRoutes } from './messages.js';
import { operationRoutes } from './operations.js';
import { runRoutes } from './runs.js';

export const apiPrefix = '/api/v1';

export const routes: Route[] = [...jobRoutes, ...runRoutes, ...messageRoutes, ...definitionRoutes, ...operationRoutes];
