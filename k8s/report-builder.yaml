apiVersion: apps/v1
kind: Deployment
metadata: { name: report-builder, namespace: belfry }
spec:
  replicas: 1
  selector:
    matchLabels: &labels { app.kubernetes.io/name: belfry, app.kubernetes.io/component: report-builder }
  template:
    metadata: { labels: *labels }
    spec:
      containers:
        - name: belfry
          args: [start, --host, 0.0.0.0, --services, report-builder]
          # Feeds are parsed in a second process, which may take 512 MiB.
          resources:
            requests: { cpu: 100m, memory: 512Mi }
            limits: { memory: 1536Mi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: report-builder, namespace: belfry }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: belfry, app.kubernetes.io/component: report-builder }
