# Written by `make manifests` from internal/controller/api and internal/controller/config/manager.yaml.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/provider: ipam-consul
    clusterctl.cluster.x-k8s.io/move: ""
  name: consulippools.ipam.cluster.x-k8s.io
spec:
  group: ipam.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: ConsulIPPool
    listKind: ConsulIPPoolList
    plural: consulippools
    singular: consulippool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.pools
      name: Pools
      type: string
    - jsonPath: .status.ipAddresses.total
      name: Total
      type: integer
    - jsonPath: .status.ipAddresses.used
      name: Used
      type: integer
    - jsonPath: .status.ipAddresses.free
      name: Free
      type: integer
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ConsulIPPool answers the IPAddressClaims of its namespace from
          the store's pools.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: PoolSpec says what claims ask the store for. The ranges are
              in the store's pools.
            properties:
              family:
                description: Family is ipv4 or ipv6. The default is ipv4 where the
                  pools have it.
                type: string
              labels:
                additionalProperties:
                  type: string
                description: Labels are put on the claims in the store.
                type: object
              pool:
                description: Pool names a pool of the store. With neither it nor poolSelector,
                  the pools are chosen by role and namespace.
                type: string
              poolSelector:
                additionalProperties:
                  type: string
                description: PoolSelector admits only the store's pools that have
                  all these labels.
                type: object
              retain:
                description: Retain keeps a deleted claim's address this long, such
                  as 30d, for a new claim of the same cluster and name.
                type: string
              role:
                description: 'Role is the kind of the claims: node (the default) or
                  vip.'
                type: string
            type: object
          status:
            description: PoolStatus is what the store says of the pools that the spec
              leads to.
            properties:
              conditions:
                description: Conditions holds Ready.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              ipAddresses:
                description: Addresses counts the addresses of those pools, whoever
                  holds them.
                properties:
                  free:
                    format: int64
                    type: integer
                  total:
                    format: int64
                    type: integer
                  used:
                    format: int64
                    type: integer
                required:
                - free
                - total
                - used
                type: object
              pools:
                description: Pools names the store's pools, in the order in which
                  claims try them.
                items:
                  type: string
                type: array
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/provider: ipam-consul
    clusterctl.cluster.x-k8s.io/move: ""
  name: globalconsulippools.ipam.cluster.x-k8s.io
spec:
  group: ipam.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: GlobalConsulIPPool
    listKind: GlobalConsulIPPoolList
    plural: globalconsulippools
    singular: globalconsulippool
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.pools
      name: Pools
      type: string
    - jsonPath: .status.ipAddresses.total
      name: Total
      type: integer
    - jsonPath: .status.ipAddresses.used
      name: Used
      type: integer
    - jsonPath: .status.ipAddresses.free
      name: Free
      type: integer
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: GlobalConsulIPPool answers the IPAddressClaims of every namespace
          from the store's pools.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: PoolSpec says what claims ask the store for. The ranges are
              in the store's pools.
            properties:
              family:
                description: Family is ipv4 or ipv6. The default is ipv4 where the
                  pools have it.
                type: string
              labels:
                additionalProperties:
                  type: string
                description: Labels are put on the claims in the store.
                type: object
              pool:
                description: Pool names a pool of the store. With neither it nor poolSelector,
                  the pools are chosen by role and namespace.
                type: string
              poolSelector:
                additionalProperties:
                  type: string
                description: PoolSelector admits only the store's pools that have
                  all these labels.
                type: object
              retain:
                description: Retain keeps a deleted claim's address this long, such
                  as 30d, for a new claim of the same cluster and name.
                type: string
              role:
                description: 'Role is the kind of the claims: node (the default) or
                  vip.'
                type: string
            type: object
          status:
            description: PoolStatus is what the store says of the pools that the spec
              leads to.
            properties:
              conditions:
                description: Conditions holds Ready.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              ipAddresses:
                description: Addresses counts the addresses of those pools, whoever
                  holds them.
                properties:
                  free:
                    format: int64
                    type: integer
                  total:
                    format: int64
                    type: integer
                  used:
                    format: int64
                    type: integer
                required:
                - free
                - total
                - used
                type: object
              pools:
                description: Pools names the store's pools, in the order in which
                  claims try them.
                items:
                  type: string
                type: array
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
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
