import { Counter, Registry } from 'prom-client';

/** What one process counts. No label grows with the number of jobs or runs. */
export class Metrics {
  readonly registry = new Registry();

  readonly failedAlerts = new Counter({
    name: 'belfry_alerts_failed_total',
    help: 'Alerts that could not be delivered, or had no channel to go to.',
    registers: [this.registry],
  });
}
