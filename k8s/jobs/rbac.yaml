apiVersion: v1
kind: ServiceAccount
metadata: { name: belfry-runner, namespace: belfry }
---
# Repeat these two for each namespace that gets Jobs. Never for belfry: a Job can read its namespace's secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: belfry-jobs, namespace: default }
rules:
  - { apiGroups: [batch], resources: [jobs], verbs: [create, get, delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: belfry-jobs, namespace: default }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: belfry-jobs }
subjects: [{ kind: ServiceAccount, name: belfry-runner, namespace: belfry }]
