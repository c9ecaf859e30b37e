# Only dev names this file.
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata:
  name: podinfo
  namespace: example
spec:
  entryPoints: [web]
  routes:
    - kind: Rule
      match: Host(`podinfo.localhost`)
      services:
        - { name: podinfo, port: 80 }
