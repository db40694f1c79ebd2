# Lets the report builder take snapshots of its own cluster.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [rbac.yaml]
patches:
  - target: { kind: Deployment, name: report-builder }
    patch: |
      - { op: add, path: /spec/template/spec/serviceAccountName, value: belfry-snapshot }
