{{- range $name, $key := dict "proxy-injector" "proxyInjector" "sp-validator" "profileValidator" "policy-validator" "policyValidator" }}
{{- $values := get $.Values $key }}
{{- $injects := eq $name "proxy-injector" }}
{{- $selector := dict "linkerd.io/control-plane-component" (ternary $name "destination" $injects) }}
{{- $labels := merge (dict "linkerd.io/control-plane-ns" $.Release.Namespace) $selector | toJson }}
{{- $host := printf "linkerd-%s.%s.svc" $name $.Release.Namespace }}
{{- $bundle := $values.caBundle }}
{{- if not $values.externalSecret }}
{{- $own := genSelfSignedCert $host nil (list $host) 365 }}
{{- $bundle = $own.Cert }}
---
apiVersion: v1
kind: Secret
metadata: { name: linkerd-{{ $name }}-k8s-tls, namespace: {{ $.Release.Namespace }}, labels: {{ $labels }} }
type: kubernetes.io/tls
data: { tls.crt: {{ b64enc $own.Cert }}, tls.key: {{ b64enc $own.Key }} }
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: linkerd-{{ $name }}
  namespace: {{ $.Release.Namespace }}
  labels: {{ $labels }}
  # Pulumi's wait for a Service takes ten seconds and proves nothing. The Deployments' waits are real.
  annotations: { pulumi.com/skipAwait: "true" }
spec: { selector: {{ toJson $selector }}, ports: [{ port: 443, targetPort: 8443 }] }
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ ternary "Mutating" "Validating" $injects }}WebhookConfiguration
metadata: { name: linkerd-{{ $name }}-webhook-config, labels: {{ $labels }} }
webhooks:
  - name: linkerd-{{ $name }}.linkerd.io
    admissionReviewVersions: [v1, v1beta1]
    sideEffects: None
    failurePolicy: {{ $.Values.webhookFailurePolicy }}
    namespaceSelector: {{ toJson $values.namespaceSelector }}
    objectSelector: {{ toJson $values.objectSelector }}
    rules: {{ get $.Values.testRules $key | toJson }}
    clientConfig:
      service: { name: linkerd-{{ $name }}, namespace: {{ $.Release.Namespace }}, path: / }
      caBundle: {{ required "no caBundle" $bundle | b64enc }}
{{- end }}
