# What --serve-in-cluster-pools needs beyond ipam-components.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ipam-consul-in-cluster-pools
rules:
  - apiGroups: [ipam.cluster.x-k8s.io]
    resources: [inclusterippools, globalinclusterippools]
    verbs: [list, watch, patch]
  - apiGroups: [ipam.cluster.x-k8s.io]
    resources: [inclusterippools/status, globalinclusterippools/status]
    verbs: [patch]
  - apiGroups: [ipam.cluster.x-k8s.io]
    resources: [inclusterippools/finalizers, globalinclusterippools/finalizers]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ipam-consul-in-cluster-pools
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ipam-consul-in-cluster-pools }
subjects:
  - { kind: ServiceAccount, name: ipam-controller, namespace: ipam-consul-system }
