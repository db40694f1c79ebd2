/** Requests are those of every desired replica. */
export interface Totals {
  workloads: number;
  desiredReplicas: number;
  availableReplicas: number;
  cpuRequestMillicores: number;
  memoryRequestMib: number;
  pods: number;
  /** Neither running nor completed. */
  troubledPods: number;
  restarts: number;
}

/** One of the `items` of a snapshot's report. */
export type Group = Totals & Record<'product' | 'environment', string | null>;
