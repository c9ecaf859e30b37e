{{- $labels := dict "linkerd.io/extension" "viz" }}
{{- range $name, $given := dict "tap" .Values.tap "tap-injector" .Values.tapInjector }}
{{- $metadata := dict "name" $name "namespace" $.Release.Namespace "labels" $labels }}
{{- $secret := print $name "-k8s-tls" }}
{{- $own := genSelfSignedCert $name nil (list (printf "%s.%s.svc" $name $.Release.Namespace)) 365 }}
{{- $client := dict "service" (dict "name" $name "namespace" $.Release.Namespace) "caBundle" (b64enc (default $own.Cert $given.caBundle)) }}
{{- if not $given.externalSecret }}
---
apiVersion: v1
kind: Secret
metadata: { name: {{ $secret }}, namespace: {{ $.Release.Namespace }} }
type: kubernetes.io/tls
data: { tls.crt: {{ b64enc $own.Cert }}, tls.key: {{ b64enc $own.Key }} }
{{- end }}
---
{{- if eq $name "tap" }}
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: { name: v1alpha1.tap.linkerd.io, labels: {{ toJson $labels }} }
spec: {{ toJson (merge (dict "group" "tap.linkerd.io" "version" "v1alpha1" "groupPriorityMinimum" 1000 "versionPriority" 100) $client) }}
{{- else }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: { name: linkerd-tap-injector-webhook-config, labels: {{ toJson $labels }} }
webhooks:
  - name: tap-injector.linkerd.io
    clientConfig: {{ toJson $client }}
    failurePolicy: {{ $given.failurePolicy }}
    admissionReviewVersions: [v1]
    sideEffects: None
    rules: [{ operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods] }]
{{- end }}
---
apiVersion: v1
kind: Service
metadata: {{ toJson $metadata }}
spec: { selector: { component: {{ $name }} }, ports: [{ name: https, port: 443 }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: {{ toJson $metadata }}
spec:
  selector: { matchLabels: { component: {{ $name }} } }
  template:
    metadata:
      labels: { component: {{ $name }} }
      annotations: { linkerd.io/inject: enabled, checksum/config: {{ sha256sum $client.caBundle | quote }} }
    spec:
      containers:
        - name: {{ $name }}
          image: example.test/linkerd/tap
          securityContext: { runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: { drop: [ALL] }, seccompProfile: { type: RuntimeDefault } }
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: linkerd-tap-injector, labels: {{ toJson $labels }} }
{{- $prefix := printf "linkerd-%s-" .Release.Namespace }}
{{- range list "tap" "metrics-api" "tap-admin" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: {{ $prefix }}{{ . }} }
{{- end }}
{{- range list (print $prefix "tap") (print $prefix "metrics-api") (print $prefix "tap-auth-delegator") "linkerd-tap-injector" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: {{ . }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: linkerd-tap-injector }
{{- end }}
{{- if .Values.serviceProfile }}
---
# The real chart has custom resources, for which Pulumi's SDK has no class.
apiVersion: linkerd.io/v1alpha2
kind: ServiceProfile
metadata: { name: metrics-api, namespace: {{ .Release.Namespace }} }
{{- end }}
