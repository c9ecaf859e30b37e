{{- $values := deepCopy .Values }}
{{- $_ := unset $values.identity.issuer.tls "keyPEM" }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: linkerd-config
  namespace: {{ .Release.Namespace }}
  labels: { linkerd.io/control-plane-ns: {{ .Release.Namespace }} }
data:
  values: {{ toYaml $values | quote }}
{{- if not .Values.identity.externalCA }}
---
apiVersion: v1
kind: ConfigMap
metadata: { name: linkerd-identity-trust-roots, namespace: {{ .Release.Namespace }} }
data:
  ca-bundle.crt: {{ trim .Values.identityTrustAnchorsPEM | quote }}
{{- end }}
{{- if eq .Values.identity.issuer.scheme "linkerd.io/tls" }}
---
apiVersion: v1
kind: Secret
metadata: { name: linkerd-identity-issuer, namespace: {{ .Release.Namespace }} }
data:
  crt.pem: {{ required "no issuer" .Values.identity.issuer.tls.crtPEM | b64enc }}
  key.pem: {{ required "no issuer key" .Values.identity.issuer.tls.keyPEM | b64enc }}
{{- end }}
