/** The objects that the control plane needs in order to start again. Its pods stay ready for a while without them. */
import type { Manifest, ObjectRef } from "../kubernetes/manifest";
import { specOf } from "../kubernetes/replicas";
import { WEBHOOKS } from "./catalogue";
import { crdRef } from "./crds";
import { CONTROL_PLANE_DEPLOYMENTS } from "./names";
import { has, type LinkerdVersion } from "./version";

const RBAC_API = "rbac.authorization.k8s.io/v1";

/** Only a Deployment that runs under the chart's own account is held to the chart's names. An unknown version is taken for an old one. */
export function prerequisitesOf(deployments: readonly Manifest[], version: LinkerdVersion | undefined): ObjectRef[] {
  return deployments.flatMap((deployment) => {
    const { name, namespace } = deployment.metadata;
    const { serviceAccountName } = (specOf(deployment).template?.spec ?? {}) as { serviceAccountName?: string };
    if (serviceAccountName !== name || !CONTROL_PLANE_DEPLOYMENTS.some((one) => one === name)) return [];
    const role = { name: name.replace("linkerd-", `linkerd-${namespace}-`) };
    return [
      { apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace } },
      ...["ClusterRole", "ClusterRoleBinding"].map((kind) => ({ apiVersion: RBAC_API, kind, metadata: role })),
      ...crdsOf(name, version).map(crdRef),
    ];
  });
}

/** Linkerd's own kinds, which a Deployment watches as it validates them. */
function crdsOf(deployment: string, version: LinkerdVersion | undefined): string[] {
  const reached = (since: Parameters<typeof has>[1]): boolean => !!version && has(version, since);
  return WEBHOOKS.filter((webhook) => webhook.deployment === deployment && (!webhook.since || reached(webhook.since)))
    .flatMap((webhook) => webhook.rules((since, ...items) => (reached(since) ? items : [])))
    .filter(({ apiGroups }) => apiGroups[0]!.endsWith("linkerd.io"))
    .flatMap(({ apiGroups, resources }) => resources.map((resource) => `${resource}.${apiGroups[0]}`));
}
