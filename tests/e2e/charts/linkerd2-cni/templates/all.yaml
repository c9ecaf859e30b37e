apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: linkerd-cni }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: linkerd-cni-config, namespace: {{ .Release.Namespace }} }
data:
  cni_network_config: {{ dict "linkerd" (dict "proxy-uid" .Values.proxyUID) | toJson | quote }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: linkerd-cni, namespace: {{ .Release.Namespace }} }
spec:
  selector: { matchLabels: { k8s-app: linkerd-cni } }
  template:
    metadata:
      labels: { k8s-app: linkerd-cni, linkerd.io/cni-resource: "true" }
    spec:
      containers:
        - name: install-cni
          image: example.test/linkerd/cni-plugin
          lifecycle: { preStop: { exec: { command: [/bin/sh, -c, exit] } } }
        {{- if .Values.repairController.enabled }}
        - { name: repair-controller, image: example.test/linkerd/cni-plugin }
        {{- end }}
      volumes: [{ name: cni-net-dir, hostPath: { path: /etc/cni/net.d } }]
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: linkerd-cni, namespace: {{ .Release.Namespace }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: linkerd-cni }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: linkerd-cni }
