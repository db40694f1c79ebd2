apiVersion: apps/v1
kind: Deployment
metadata: { name: api, namespace: belfry }
spec:
  replicas: 2
  selector:
    matchLabels: &labels { app.kubernetes.io/name: belfry, app.kubernetes.io/component: api }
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
          args: [start, --host, 0.0.0.0, --services, api]
          env:
            - name: BELFRY_TOKEN
              valueFrom: { secretKeyRef: { name: belfry-token, key: BELFRY_TOKEN } }
            - { name: BELFRY_URL, value: "http://127.0.0.1:7070" }
          # Until the Service has stopped sending requests here.
          lifecycle: { preStop: { sleep: { seconds: 5 } } }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 512Mi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: api, namespace: belfry }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: belfry, app.kubernetes.io/component: api }
---
apiVersion: v1
kind: Service
metadata: { name: api, namespace: belfry }
spec:
  selector: { app.kubernetes.io/name: belfry, app.kubernetes.io/component: api }
  ports: [{ name: http, port: 7070, targetPort: http }]
