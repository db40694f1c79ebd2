apiVersion: v1
kind: ServiceAccount
metadata: { name: belfry-snapshot, namespace: belfry }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: belfry-snapshot }
rules:
  - { apiGroups: [""], resources: [pods], verbs: [list] }
  - { apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: belfry-snapshot }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: belfry-snapshot }
subjects: [{ kind: ServiceAccount, name: belfry-snapshot, namespace: belfry }]
