# A base: any stack can name this file in its `overlay`.
apiVersion: v1
kind: Namespace
metadata:
  name: example
  annotations:
    linkerd.io/inject: enabled
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: podinfo
  namespace: example
data:
  PODINFO_UI_MESSAGE: Hello from the mesh
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: podinfo
  namespace: example
spec:
  selector:
    matchLabels: { app: podinfo }
  template:
    metadata:
      labels: { app: podinfo }
    spec:
      containers:
        - name: podinfo
          image: ghcr.io/stefanprodan/podinfo:6.7.0
          ports:
            - { name: http, containerPort: 9898 }
          envFrom:
            - configMapRef: { name: podinfo }
---
apiVersion: v1
kind: Service
metadata:
  name: podinfo
  namespace: example
  annotations:
    # Pulumi already waits for the Deployment.
    pulumi.com/skipAwait: "true"
spec:
  selector: { app: podinfo }
  ports:
    - { name: http, port: 80, targetPort: http }
