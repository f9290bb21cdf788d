apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: elastic
  annotations:
    consul.ipam.cluster.x-k8s.io/vip-pool: endpoints
    consul.ipam.cluster.x-k8s.io/service-pool: endpoints
    consul.ipam.cluster.x-k8s.io/service-count: "2"
spec:
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereCluster, name: elastic }
