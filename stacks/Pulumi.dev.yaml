config:
  linkerd-mesh:kubeContext: linkerd-dev
  linkerd-mesh:linkerdVersion: "2.20"
