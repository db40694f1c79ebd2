import { openTestRuntime } from '../support/rig.js';
import { coordinationSuite } from './coordination-suite.js';

coordinationSuite(async () => (await openTestRuntime()).coordination);
