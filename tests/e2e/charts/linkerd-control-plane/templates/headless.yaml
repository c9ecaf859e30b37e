{{- range $name, $component := dict "dst-headless" "destination" "policy" "destination" "identity-headless" "identity" }}
---
apiVersion: v1
kind: Service
metadata:
  name: linkerd-{{ $name }}
  namespace: {{ $.Release.Namespace }}
  labels: { linkerd.io/control-plane-ns: {{ $.Release.Namespace }} }
spec:
  clusterIP: None
  selector: { linkerd.io/control-plane-component: {{ $component }} }
  ports: [{ port: 8080 }]
{{- end }}
