import type * as pulumi from "@pulumi/pulumi";
import { coreRef, describeObject, type Manifest } from "../../core/kubernetes/manifest";
import { CONTROL_PLANE_NS_LABEL, EXEMPTION_LABEL, EXEMPTION_VALUE } from "../../core/linkerd/names";
import { FORCE, OWNER_ANNOTATION } from "../../core/kubernetes/ownership";
import { quote, when } from "../../core/problems";
import { alreadyExists, importing, whenLive } from "../targets/cluster/adoption";
import { annotated, ownObject, patchObject, requirePatches } from "../targets/cluster/register";
import type { Scope } from "../scope/scope";

/**
 * Sets labels on a namespace that is not ours. The provider draws a field manager for each patch, so that another
 * stack's patch, or this one under a new name, shares the label and keeps it when this one goes.
 */
export function labelNamespace(
  scope: Scope,
  parent: pulumi.Resource,
  name: string,
  namespace: string,
  labels: Record<string, string>,
  { force, retainOnDelete }: { force?: boolean; retainOnDelete?: boolean },
): pulumi.Resource[] {
  const ref = coreRef("Namespace", namespace);
  requirePatches(scope);
  scope.checkCluster(async (cluster) => {
    const live = await cluster.get(ref);
    const path = describeObject(ref);
    // A patch would create the namespace, and destroy would leave it behind.
    if (!live)
      return when(
        !scope.awaitsDependencies,
        path,
        "does not exist. Correct the name, or create it first and name that resource in dependsOn.",
      );
    return Object.entries(labels).flatMap(([key, value]) => {
      const current = live.metadata.labels?.[key] ?? value;
      return when(
        !force && current !== value,
        path,
        `has ${key} set to ${quote(current)} by someone else. Remove that label, or set the exemption's force.`,
      );
    });
  });
  const metadata = { name: namespace, labels, ...(force && !scope.collected && { annotations: FORCE }) };
  return patchObject(scope, name, { ...ref, metadata }, { parent, retainOnDelete });
}

/** On a namespace that existed before the stack did. */
const ADOPTED_ANNOTATION = "linkerd.meshwright.io/adopted";

export interface NamespaceSettings {
  readonly namespace: string;
  readonly createNamespace?: boolean;
  readonly adopt?: boolean;
  readonly exemption?: { force?: boolean; retainOnDelete?: boolean };
  /** With Linkerd's CNI plugin the pods need no privileges. */
  readonly usesCni: boolean;
}

/** Linkerd's own namespace, exempt from its webhooks. One that existed before is never deleted. */
export function linkerdNamespace(
  scope: Scope,
  parent: pulumi.Resource,
  name: string,
  settings: NamespaceSettings,
): pulumi.Resource[] {
  const { namespace, createNamespace = true, adopt } = settings;
  const ref = coreRef("Namespace", namespace);
  const exempt = { [EXEMPTION_LABEL]: EXEMPTION_VALUE };
  const ownerId = scope.ownerId();
  const wasCreated = async (live: Manifest): Promise<boolean> =>
    (await scope.owns(live)) && !live.metadata.annotations?.[ADOPTED_ANNOTATION];

  scope.checkCluster(async (cluster) => {
    const live = await cluster.get(ref);
    if (!live) return [];
    if (createNamespace) {
      const fix = "Set createNamespace to false to use it, or adopt to true to take over the Linkerd in it";
      return adopt || (await scope.owns(live)) ? [] : [alreadyExists(live, fix)];
    }
    return when(
      await wasCreated(live),
      "createNamespace",
      `false would delete ${describeObject(ref)} and all that is in it. To give it up safely, first run ` +
        `\`kubectl annotate namespace ${namespace} ${ADOPTED_ANNOTATION}=true\` and one update with createNamespace left on.`,
    );
  });
  if (!createNamespace) return labelNamespace(scope, parent, name, namespace, exempt, settings.exemption ?? {});

  const labels = {
    ...exempt,
    [CONTROL_PLANE_NS_LABEL]: namespace,
    "linkerd.io/is-control-plane": "true",
    "pod-security.kubernetes.io/enforce": settings.usesCni ? "restricted" : "privileged",
  };
  const annotations = { "linkerd.io/inject": "disabled", ...(!scope.collected && { [OWNER_ANNOTATION]: ownerId }) };
  const object = { ...ref, metadata: { name: namespace, labels, annotations } };
  const adopted = {
    props: annotated(object, { ...FORCE, [ADOPTED_ANNOTATION]: "true" }),
    opts: { retainOnDelete: true },
  };
  const keepingAdopted = whenLive(scope, ref, async (live) => ((await wasCreated(live)) ? undefined : adopted));
  return ownObject(scope, name, object, {
    parent,
    transforms: [keepingAdopted, ...(adopt ? [importing(scope, ref)] : [])],
  });
}
