import { Sql } from '../../../platform/store/sql.js';
import { type StorableRow, Table } from '../../../platform/store/table.js';

/** Names one job's snapshot of one day. */
export interface Day {
  snapshotDate: string;
  job: string;
}

export interface Labelled {
  product: string | null;
  environment: string | null;
}

/** For one replica. Null where nothing is set. */
export interface Resources {
  cpuRequestMillicores: number | null;
  cpuLimitMillicores: number | null;
  memoryRequestMib: number | null;
  memoryLimitMib: number | null;
}

export interface Workload extends Labelled, Resources {
  cluster: string;
  namespace: string;
  workloadName: string;
  workloadType: string;
  desiredReplicas: number;
  availableReplicas: number;
  image: string;
}

export interface Pod extends Labelled {
  cluster: string;
  namespace: string;
  podName: string;
  workloadName: string | null;
  workloadType: string | null;
  status: string;
  node: string | null;
  restarts: number;
}

/** What one or more clusters run. */
export interface Inventory {
  workloads: Workload[];
  pods: Pod[];
}

/** Says that a day is stored, and by which run. Whoever changes the day's rows locks this one first. */
export interface SnapshotRow extends Day {
  id: number;
  runId: number;
  takenAt: number;
  /** Their names, with commas between them. */
  clusters: string;
  workloads: number;
  pods: number;
}

export const snapshotsTable = new Table<SnapshotRow>({
  name: 'belfry_snapshots',
  primaryKey: 'id',
  serial: true,
  fields: ['id', 'snapshotDate', 'job', 'runId', 'takenAt', 'clusters', 'workloads', 'pods'],
});

export function columnName(field: string): string {
  return field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

/** A table whose rows are written and deleted a day at a time, and never by a key of their own. */
export class DailyTable<Row extends StorableRow<Row> & Day> extends Table<Row> {
  readonly orderColumns: Sql[];

  /** `order` is the rest of the primary key, after the day. */
  constructor(
    name: string,
    readonly order: (keyof Row & string)[],
    others: (keyof Row & string)[],
  ) {
    super({ name, primaryKey: 'snapshotDate', fields: ['snapshotDate', 'job', ...order, ...others] });
    this.orderColumns = order.map((field) => new Sql(columnName(field)));
  }
}

export const workloadsTable = new DailyTable<Day & Workload>(
  'workload_daily_snapshot',
  ['cluster', 'namespace', 'workloadName', 'workloadType'],
  [
    'product',
    'environment',
    'desiredReplicas',
    'availableReplicas',
    'image',
    'cpuRequestMillicores',
    'cpuLimitMillicores',
    'memoryRequestMib',
    'memoryLimitMib',
  ],
);

export const podsTable = new DailyTable<Day & Pod>(
  'pod_daily_status',
  ['cluster', 'namespace', 'podName'],
  ['workloadName', 'workloadType', 'status', 'node', 'restarts', 'product', 'environment'],
);
