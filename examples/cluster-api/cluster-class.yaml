# The templates that this class names are vSphere's and kubeadm's usual ones.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: vsphere
spec:
  infrastructure:
    templateRef: { apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereClusterTemplate, name: vsphere }
  controlPlane:
    templateRef: { apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: vsphere }
    machineInfrastructure:
      templateRef: { apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereMachineTemplate, name: vsphere }
  patches:
    - name: vip
      definitions:
        # `fail` holds the whole topology back until the controller has added the annotation.
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: VSphereClusterTemplate
            matchResources: { infrastructureCluster: true }
          jsonPatches:
            - op: add
              path: /spec/template/spec/controlPlaneEndpoint
              valueFrom:
                template: |
                  {{- $vip := dig "metadata" "annotations" "consul.ipam.cluster.x-k8s.io/vip" "" .builtin.cluster }}
                  {{- if not $vip }}{{ fail "waiting for the VIP" }}{{ end }}
                  host: "{{ $vip }}"
                  port: 6443
        # The control plane's template must have a list of files, if only an empty one.
        - selector:
            apiVersion: controlplane.cluster.x-k8s.io/v1beta2
            kind: KubeadmControlPlaneTemplate
            matchResources: { controlPlane: true }
          jsonPatches:
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/files/-
              valueFrom:
                template: |
                  path: /etc/kubernetes/manifests/kube-vip.yaml
                  owner: root:root
                  content: |
                    apiVersion: v1
                    kind: Pod
                    metadata: { name: kube-vip, namespace: kube-system }
                    spec:
                      hostNetwork: true
                      hostAliases: [{ ip: 127.0.0.1, hostnames: [kubernetes] }]
                      containers:
                        - name: kube-vip
                          image: ghcr.io/kube-vip/kube-vip:v1.0.3
                          args: [manager]
                          env:
                            - { name: address, value: "{{ dig "metadata" "annotations" "consul.ipam.cluster.x-k8s.io/vip" "" .builtin.cluster }}" }
                            - { name: port, value: "6443" }
                            - { name: vip_subnet, value: "32" }
                            - { name: cp_enable, value: "true" }
                            - { name: cp_namespace, value: kube-system }
                            - { name: vip_arp, value: "true" }
                            - { name: vip_leaderelection, value: "true" }
                          securityContext:
                            capabilities: { add: [NET_ADMIN, NET_RAW] }
                          volumeMounts: [{ name: kubeconfig, mountPath: /etc/kubernetes/admin.conf }]
                      volumes:
                        - { name: kubeconfig, hostPath: { path: /etc/kubernetes/admin.conf } }
