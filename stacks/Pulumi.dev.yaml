config:
  linkerd-mesh:kubeContext: linkerd-dev
  linkerd-mesh:linkerdVersion: "2.20"
  linkerd-mesh:deletionProtection: false
  linkerd-mesh:overlay:
    base:
      - stacks/manifests/podinfo.yaml
      - stacks/manifests/podinfo-route.yaml
    namePrefix: dev-
    skipIfNotServed:
      - IngressRoute.traefik.io
  # Flux's marker survives only in this form: a map, under a key with the project's name, after a quoted value.
  linkerd-mesh:images:
    ghcr.io/stefanprodan/podinfo:
      newTag: "6.7.1" # {"$imagepolicy": "flux-system:podinfo:tag"}
      policy: flux-system:podinfo
