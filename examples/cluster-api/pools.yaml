apiVersion: ipam.cluster.x-k8s.io/v1alpha1
kind: GlobalConsulIPPool
metadata:
  name: machines
spec:
  pool: machines
---
apiVersion: ipam.cluster.x-k8s.io/v1alpha1
kind: GlobalConsulIPPool
metadata:
  name: endpoints
spec:
  pool: endpoints
  role: vip
