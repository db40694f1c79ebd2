import type { TableDefinition } from '../../store.js';

const day = { snapshot_date: 'varchar(10) NOT NULL', job: 'varchar(160) NOT NULL' };
const place = { ...day, cluster: 'varchar(64) NOT NULL', namespace: 'varchar(63) NOT NULL' };
const labels = { product: 'varchar(63)', environment: 'varchar(63)' };

/** People query the last two themselves, so their names and columns are public. */
export const snapshotTables: TableDefinition[] = [
  {
    name: 'belfry_snapshots',
    columns: {
      id: 'serial',
      ...day,
      run_id: 'bigint NOT NULL',
      taken_at: 'bigint NOT NULL',
      clusters: 'text NOT NULL',
      workloads: 'int NOT NULL',
      pods: 'int NOT NULL',
    },
    uniqueIndexes: { snapshots_once: 'snapshot_date, job' },
    indexes: { snapshots_by_age: 'taken_at' },
  },
  {
    name: 'workload_daily_snapshot',
    columns: {
      ...place,
      workload_name: 'varchar(253) NOT NULL',
      workload_type: 'varchar(63) NOT NULL',
      ...labels,
      desired_replicas: 'int NOT NULL',
      available_replicas: 'int NOT NULL',
      image: 'text NOT NULL',
      cpu_request_millicores: 'bigint',
      cpu_limit_millicores: 'bigint',
      memory_request_mib: 'bigint',
      memory_limit_mib: 'bigint',
    },
    primaryKey: 'snapshot_date, job, cluster, namespace, workload_name, workload_type',
  },
  {
    name: 'pod_daily_status',
    columns: {
      ...place,
      pod_name: 'varchar(253) NOT NULL',
      workload_name: 'varchar(253)',
      workload_type: 'varchar(63)',
      status: 'varchar(253) NOT NULL',
      node: 'varchar(253)',
      restarts: 'bigint NOT NULL',
      ...labels,
    },
    primaryKey: 'snapshot_date, job, cluster, namespace, pod_name',
  },
];
