{{- range $component := list "destination" "identity" "proxy-injector" }}
{{- $selector := dict "linkerd.io/control-plane-component" $component }}
{{- $labels := merge (dict "linkerd.io/control-plane-ns" $.Release.Namespace) $selector }}
{{- $metadata := dict "name" (print "linkerd-" $component) "namespace" $.Release.Namespace "labels" $labels }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{ toJson $metadata }}
spec:
  replicas: {{ $.Values.controllerReplicas }}
  selector: { matchLabels: {{ toJson $selector }} }
  template:
    metadata:
      labels: {{ toJson $labels }}
      annotations: { linkerd.io/trust-root-sha256: {{ sha256sum $.Values.identityTrustAnchorsPEM | quote }} }
    spec:
      {{- if $.Values.enablePodAntiAffinity }}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - { topologyKey: kubernetes.io/hostname, labelSelector: { matchLabels: {{ toJson $selector }} } }
      {{- end }}
      {{- with $.Values.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      {{- if eq $component "proxy-injector" }}
      volumes: [{ name: config, configMap: { name: linkerd-config } }]
      {{- end }}
      containers:
        - name: {{ $component }}
          {{- if eq $component "proxy-injector" }}
          volumeMounts: [{ name: config, mountPath: /var/run/linkerd/config }]
          {{- end }}
          image: {{ $.Values.controllerImage }}:{{ $.Values.controllerImageVersion | default $.Values.linkerdVersion }}
          {{- if $.Values.cniEnabled }}
          securityContext: { runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: { drop: [ALL] }, seccompProfile: { type: RuntimeDefault } }
          {{- end }}
      {{- if $.Values.testNativeSidecar }}
      initContainers:
      {{- end }}
        - name: linkerd-proxy
          {{- if $.Values.testNativeSidecar }}
          restartPolicy: Always
          {{- end }}
          image: example.test/linkerd/proxy
          {{- if $.Values.cniEnabled }}
          securityContext: { runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: { drop: [ALL] }, seccompProfile: { type: RuntimeDefault } }
          {{- end }}
          env:
            - name: LINKERD2_PROXY_IDENTITY_TRUST_ANCHORS
              valueFrom: { configMapKeyRef: { name: linkerd-identity-trust-roots, key: ca-bundle.crt } }
      {{- if eq (toString $.Values.cniEnabled) "false" }}
      initContainers: [{ name: linkerd-init, image: example.test/linkerd/proxy }]
      {{- end }}
{{- if $.Values.enablePodDisruptionBudget }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{ toJson $metadata }}
spec: { maxUnavailable: 1, selector: { matchLabels: {{ toJson $selector }} } }
{{- end }}
{{- end }}
