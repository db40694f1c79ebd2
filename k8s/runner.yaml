apiVersion: apps/v1
kind: Deployment
metadata: { name: runner, namespace: belfry }
spec:
  replicas: 2
  selector:
    matchLabels: &labels { app.kubernetes.io/name: belfry, app.kubernetes.io/component: runner }
  template:
    metadata: { labels: *labels }
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: *labels }
      containers:
        - name: belfry
          args: [start, --host, 0.0.0.0, --services, runner]
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 512Mi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: runner, namespace: belfry }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: belfry, app.kubernetes.io/component: runner }
