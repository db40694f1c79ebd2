# docs/operations/deploying.md says how to use this.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [namespace.yaml, api.yaml, scheduler.yaml, runner.yaml, notifier.yaml, report-builder.yaml]

# Rights for the Kubernetes handlers. Without these, no pod has a token.
# components: [jobs, snapshots]

images:
  # Build the Dockerfile, push it, and name it here. No image is published.
  - { name: belfry, newName: registry.example.com/belfry, newTag: 0.1.0 }

configMapGenerator:
  - name: belfry-settings
    namespace: belfry
    literals:
      - BELFRY_LOG_LEVEL=info
      # - BELFRY_PUBLIC_URL=https://belfry.example.com
      # - BELFRY_TRUSTED_PROXIES=10.0.8.0/24
      # - BELFRY_TIMEZONE=Asia/Shanghai
      # - BELFRY_ALERT_CHANNEL=ops

patches:
  - { path: every-pod.yaml, target: { kind: Deployment } }
