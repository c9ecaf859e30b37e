apiVersion: v1
kind: Namespace
metadata:
  name: meshwright
  labels:
    # The job must start while the injector refuses pods.
    config.linkerd.io/admission-webhooks: disabled
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: status, namespace: meshwright }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: meshwright-status }
rules:
  - { apiGroups: [""], resources: [pods], verbs: [get, list] }
  - { apiGroups: [""], resources: [namespaces], verbs: [list] }
  - { apiGroups: [""], resources: [services, serviceaccounts], verbs: [get] }
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [linkerd-config, linkerd-identity-trust-roots]
    verbs: [get]
  - { apiGroups: [apps], resources: [deployments], verbs: [list] }
  - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list] }
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [get]
  - { apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [get] }
  - { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get] }
  - { apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles, clusterrolebindings], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: meshwright-status }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: meshwright-status }
subjects: [{ kind: ServiceAccount, name: status, namespace: meshwright }]
