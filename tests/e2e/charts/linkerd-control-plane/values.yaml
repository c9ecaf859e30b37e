linkerdVersion: edge-26.6.3
controllerImage: example.test/linkerd/controller
controllerReplicas: 1
highAvailability: false
enablePodAntiAffinity: false
enablePodDisruptionBudget: false
webhookFailurePolicy: Ignore
identityTrustAnchorsPEM: ""
identityTrustDomain: cluster.local
identity:
  externalCA: false
  issuer:
    scheme: linkerd.io/tls
    issuanceLifetime: 24h0m0s
    clockSkewAllowance: 20s
    tls: { crtPEM: "", keyPEM: "" }
proxyInjector:
  externalSecret: false
  caBundle: ""
  namespaceSelector:
    matchExpressions:
      - &exempt { key: config.linkerd.io/admission-webhooks, operator: NotIn, values: [disabled] }
      - { key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, cert-manager] }
  objectSelector:
    matchExpressions:
      - { key: linkerd.io/control-plane-component, operator: DoesNotExist }
      - { key: linkerd.io/cni-resource, operator: DoesNotExist }
profileValidator: { externalSecret: false, caBundle: "", namespaceSelector: { matchExpressions: [*exempt] } }
policyValidator: { externalSecret: false, caBundle: "", namespaceSelector: { matchExpressions: [*exempt] } }

# Not in Linkerd's chart: a test changes these to play a newer release.
testNativeSidecar: false
testRules:
  proxyInjector:
    - { operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods, services], scope: Namespaced }
  profileValidator:
    - operations: [CREATE, UPDATE]
      apiGroups: [linkerd.io]
      apiVersions: [v1alpha1, v1alpha2]
      resources: [serviceprofiles]
  policyValidator:
    - operations: [CREATE, UPDATE]
      apiGroups: [policy.linkerd.io]
      apiVersions: ["*"]
      resources:
        - authorizationpolicies
        - egressnetworks
        - httplocalratelimitpolicies
        - httproutes
        - meshtlsauthentications
        - networkauthentications
        - serverauthorizations
        - servers
    - operations: [CREATE, UPDATE]
      apiGroups: [gateway.networking.k8s.io]
      apiVersions: ["*"]
      resources: [grpcroutes, httproutes, tcproutes, tlsroutes]
