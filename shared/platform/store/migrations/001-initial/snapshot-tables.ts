import type { Tables } from '../steps.js';

/** People query the last two themselves, so their names and columns are public. */
export const snapshotTables: Tables = {
  belfry_snapshots: (table, types) => {
    table.specificType('id', types.serial);
    table.string('snapshot_date', 10).notNullable();
    table.string('job', 160).notNullable();
    table.bigint('run_id').notNullable();
    table.bigint('taken_at').notNullable();
    table.text('clusters', 'longtext').notNullable();
    table.integer('workloads').notNullable();
    table.integer('pods').notNullable();
    table.unique(['snapshot_date', 'job'], { indexName: 'snapshots_once' });
    table.index(['taken_at'], 'snapshots_by_age');
  },
  workload_daily_snapshot: (table) => {
    table.string('snapshot_date', 10).notNullable();
    table.string('job', 160).notNullable();
    table.string('cluster', 64).notNullable();
    table.string('namespace', 63).notNullable();
    table.string('workload_name', 253).notNullable();
    table.string('workload_type', 63).notNullable();
    table.string('product', 63);
    table.string('environment', 63);
    table.integer('desired_replicas').notNullable();
    table.integer('available_replicas').notNullable();
    table.text('image', 'longtext').notNullable();
    table.bigint('cpu_request_millicores');
    table.bigint('cpu_limit_millicores');
    table.bigint('memory_request_mib');
    table.bigint('memory_limit_mib');
    table.primary(['snapshot_date', 'job', 'cluster', 'namespace', 'workload_name', 'workload_type']);
  },
  pod_daily_status: (table) => {
    table.string('snapshot_date', 10).notNullable();
    table.string('job', 160).notNullable();
    table.string('cluster', 64).notNullable();
    table.string('namespace', 63).notNullable();
    table.string('pod_name', 253).notNullable();
    table.string('workload_name', 253);
    table.string('workload_type', 63);
    table.string('status', 253).notNullable();
    table.string('node', 253);
    table.bigint('restarts').notNullable();
    table.string('product', 63);
    table.string('environment', 63);
    table.primary(['snapshot_date', 'job', 'cluster', 'namespace', 'pod_name']);
  },
};
