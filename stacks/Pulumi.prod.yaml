config:
  linkerd-mesh:kubeContext: linkerd-prod
  linkerd-mesh:linkerdVersion: "2.20"
  linkerd-mesh:highAvailability: true
