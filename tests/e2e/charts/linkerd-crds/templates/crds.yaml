{{- $crds := list (list "ServiceProfile" "linkerd.io" "v1alpha2") }}
{{- if .Values.installGatewayAPI }}
{{- $crds = append $crds (list "HTTPRoute" "gateway.networking.k8s.io" "v1") }}
{{- end }}
{{- range $crds }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ index . 0 | lower }}s.{{ index . 1 }}
  labels: { linkerd.io/control-plane-ns: {{ $.Release.Namespace }} }
  annotations:
    api-approved.kubernetes.io: "unapproved, for tests"
    {{- if contains "gateway" (index . 1) }}
    gateway.networking.k8s.io/bundle-version: v1.1.1
    {{- end }}
spec:
  group: {{ index . 1 }}
  scope: Namespaced
  names: { kind: {{ index . 0 }}, plural: {{ index . 0 | lower }}s }
  versions:
    - name: {{ index . 2 }}
      served: true
      storage: true
      schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } }
{{- end }}
