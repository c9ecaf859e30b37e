apiVersion: v1
kind: Namespace
metadata:
  name: meshwright-trial
---
# Kubernetes has no permission for dry runs alone, and a privileged pod could read every key on its node.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: meshwright-dry-runs-only }
spec:
  matchConstraints:
    resourceRules: [{ apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE] }]
  validations:
    - { expression: request.dryRun, message: this namespace takes only dry runs }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: { name: meshwright-dry-runs-only }
spec:
  policyName: meshwright-dry-runs-only
  validationActions: [Deny]
  matchResources:
    namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: meshwright-trial } }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: trial, namespace: meshwright-trial }
rules:
  - { apiGroups: [""], resources: [pods], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: trial, namespace: meshwright-trial }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: trial }
subjects: [{ kind: ServiceAccount, name: status, namespace: meshwright }]
