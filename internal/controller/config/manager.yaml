apiVersion: v1
kind: Namespace
metadata:
  name: ipam-consul-system
  labels:
    cluster.x-k8s.io/provider: ipam-consul
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ipam-controller
  namespace: ipam-consul-system
  labels: { cluster.x-k8s.io/provider: ipam-consul }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ipam-consul-controller
  labels: { cluster.x-k8s.io/provider: ipam-consul }
rules:
  - apiGroups: [ipam.cluster.x-k8s.io]
    resources: [ipaddressclaims, ipaddresses]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [ipam.cluster.x-k8s.io]
    resources: [consulippools, globalconsulippools]
    verbs: [list, watch]
  - apiGroups: [ipam.cluster.x-k8s.io]
    resources: [ipaddressclaims/status, consulippools/status, globalconsulippools/status]
    verbs: [patch]
  # For owner references with blockOwnerDeletion.
  - apiGroups: [ipam.cluster.x-k8s.io]
    resources: [ipaddressclaims/finalizers, consulippools/finalizers, globalconsulippools/finalizers]
    verbs: [update]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters]
    verbs: [get, list, watch, patch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters/status]
    verbs: [patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  # Its UID tells this management cluster from others.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ipam-consul-controller
  labels: { cluster.x-k8s.io/provider: ipam-consul }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ipam-consul-controller }
subjects:
  - { kind: ServiceAccount, name: ipam-controller, namespace: ipam-consul-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: leader-election
  namespace: ipam-consul-system
  labels: { cluster.x-k8s.io/provider: ipam-consul }
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: leader-election
  namespace: ipam-consul-system
  labels: { cluster.x-k8s.io/provider: ipam-consul }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: leader-election }
subjects:
  - { kind: ServiceAccount, name: ipam-controller, namespace: ipam-consul-system }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ipam-controller
  namespace: ipam-consul-system
  labels: { cluster.x-k8s.io/provider: ipam-consul }
spec:
  replicas: 1
  selector:
    matchLabels: { cluster.x-k8s.io/provider: ipam-consul }
  template:
    metadata:
      labels: { cluster.x-k8s.io/provider: ipam-consul }
    spec:
      serviceAccountName: ipam-controller
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: manager
          image: terraform.local/ipam/ipam-controller:0.1.0
          args: [--leader-elect, "--metrics-bind-address=:8080", "--health-probe-bind-address=:8081"]
          # CONSUL_HTTP_ADDR, CONSUL_HTTP_TOKEN, and any other variable of the ipam command.
          envFrom:
            - secretRef: { name: consul }
          env:
            # Unlike CONSUL_CACERT, this may name a file that is not there.
            - { name: SSL_CERT_FILE, value: /etc/consul/ca.crt }
            - { name: XDG_CACHE_HOME, value: /var/cache }
          ports:
            - { name: metrics, containerPort: 8080 }
            - { name: health, containerPort: 8081 }
          livenessProbe:
            httpGet: { path: /healthz, port: health }
          readinessProbe:
            httpGet: { path: /readyz, port: health }
          resources:
            requests: { cpu: 10m, memory: 128Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: consul, mountPath: /etc/consul, readOnly: true }
            - { name: cache, mountPath: /var/cache }
      volumes:
        - name: consul
          secret: { secretName: consul }
        - name: cache
          emptyDir: {}
      tolerations:
        - { key: node-role.kubernetes.io/control-plane, effect: NoSchedule }
