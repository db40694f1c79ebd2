apiVersion: v1
kind: Namespace
metadata:
  name: belfry
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# A pod gets a token only if it is given another account.
apiVersion: v1
kind: ServiceAccount
metadata: { name: default, namespace: belfry }
automountServiceAccountToken: false
