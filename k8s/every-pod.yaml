# What the five Deployments share.
apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "7070" }
    spec:
      # BELFRY_SHUTDOWN_GRACE gives running handlers 25 s, and their outcomes take a few more. Raise both together.
      terminationGracePeriodSeconds: 45
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        # Pods that start together take turns, and all but the first find nothing to do.
        - name: migrate
          image: belfry
          args: [migrate]
          envFrom: &settings
            - configMapRef: { name: belfry-settings }
            - secretRef: { name: belfry-connections }
            - secretRef: { name: belfry-secrets, optional: true }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 256Mi }
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts: &mounts
            - { name: tmp, mountPath: /tmp }
            # Where a file channel writes.
            - { name: data, mountPath: /data }
      containers:
        - name: belfry
          image: belfry
          ports: [{ name: http, containerPort: 7070 }]
          envFrom: *settings
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          # Belfry works on without Kafka or Redis, so their outage must not take the API out of its Service.
          readinessProbe:
            httpGet: { path: "/readyz?only=store", port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          securityContext: *confined
          volumeMounts: *mounts
      volumes:
        - { name: tmp, emptyDir: { sizeLimit: 256Mi } }
        - { name: data, emptyDir: { sizeLimit: 256Mi } }
