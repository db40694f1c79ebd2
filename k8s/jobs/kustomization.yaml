# Lets the runner take k8s-job jobs.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [rbac.yaml]
patches:
  - target: { kind: Deployment, name: runner }
    patch: |
      - { op: add, path: /spec/template/spec/serviceAccountName, value: belfry-runner }
