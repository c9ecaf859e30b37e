/** An access policy's objects, in the order in which no allowed call is denied. `destroy` runs it backwards. */
import * as pulumi from "@pulumi/pulumi";
import { areAccepted, podsIn } from "../../cluster/access";
import { hasPaths, type PolicyForm, policyObjects, type Probes } from "../../core/access/objects";
import { numberOf, OPAQUE_PORTS, type PodLike, probePathsOf, selected, USUAL_PROBES } from "../../core/access/pods";
import { type AccessSettings, POLICY_GROUP, portOf, ProxyProtocol } from "../../core/access/settings";
import type { Manifest } from "../../core/kubernetes/manifest";
import { objectsAt } from "../../core/overlay/paths";
import { objectOf } from "../../core/state";
import { ifSeen } from "../../guards/guard";
import type { Scope } from "../scope/scope";
import type { Placement } from "../targets/target";

/** No pod has a port of this name, so a Server with it has no effect. */
const NO_PORT = "not-yet-active";
const NEWEST = "v1beta3";

/** The settings, with what the cluster shows of their pods and of Linkerd's release. */
export async function formOf(scope: Scope, settings: AccessSettings): Promise<PolicyForm> {
  const { namespace, podSelector: matchLabels, port, audit } = settings;
  const cluster = await scope.cluster();
  const seen = <T>(reading: Promise<T> | undefined): Promise<T | undefined> | undefined =>
    reading && (scope.evidence.isPreview ? ifSeen(reading) : reading);
  const pods = selected((await seen(cluster && podsIn(cluster, namespace))) ?? [], { matchLabels });
  const isNewest = audit || (await seen(cluster?.serves(`${POLICY_GROUP}/${NEWEST}`, "Server")));
  const numbers = [portOf(port), ...pods.map((pod) => numberOf(port, pod))];
  const isOpaque = !hasPaths(settings) && OPAQUE_PORTS.some((one) => numbers.includes(one));
  return {
    ...settings,
    protocol: settings.protocol ?? (isOpaque ? ProxyProtocol.Opaque : undefined),
    serverVersion: isNewest ? NEWEST : "v1beta1",
    probes: hasPaths(settings) ? await probesOf(scope, settings, pods) : undefined,
  };
}

async function probesOf(scope: Scope, { probePaths, port }: AccessSettings, pods: readonly PodLike[]): Promise<Probes> {
  if (probePaths) return { paths: probePaths, isGuess: false };
  const paths = probePathsOf(pods, port);
  const saved = (await scope.history).own
    .flatMap(objectOf)
    .filter(({ kind, metadata }) => kind === "HTTPRoute" && metadata.name.endsWith("-probes"));
  const before = objectsAt(saved.slice(0, 1), ["spec", "rules", "matches"]);
  const last = {
    paths: objectsAt(before, ["path"]).map(({ value }) => String(value)),
    isGuess: before.some(({ headers }) => headers),
  };
  // The last update's paths stay for as long as they serve, so that a workload that comes or goes changes no policy.
  if (before.length > 0 && (pods.length === 0 || (last.isGuess && paths.every((one) => last.paths.includes(one)))))
    return last;
  if (pods.length > 0) return { paths, isGuess: false };
  scope.gate.warn(
    `No pod shows its probes yet, so the kubelet may call only ${USUAL_PROBES.join(", ")}. Name the real paths in probePaths.`,
  );
  return { paths: USUAL_PROBES, isGuess: true };
}

/** After `resources`, the policy is in force. */
export function declarePolicy(
  scope: Scope,
  form: PolicyForm,
  at: Placement,
): { server: Manifest; resources: pulumi.Resource[] } {
  const { server, routes, authentications, authorizations } = policyObjects(at.name, form);
  const { gate, target, component } = scope;
  gate.declare("server", { name: at.name, server });
  gate.declare("customKind", {
    apiVersion: server.apiVersion,
    kind: "Server",
    path: form.audit ? "audit" : "namespace",
    provider: form.audit ? "Linkerd 2.16 or later" : "Linkerd",
  });
  const placed = ({ kind, metadata }: Manifest, dependsOn: Placement["dependsOn"]): Placement => ({
    name: `${at.name}-${kind.toLowerCase()}${metadata.name.slice(server.metadata.name.lastIndexOf("-"))}`,
    parent: at.parent,
    stage: "workloads",
    // An edit deletes each of these, once the new form is in force.
    protect: false,
    ifTaken: "Another stack has a policy of this name: keep one of the two",
    dependsOn,
  });
  const ownAll = (objects: readonly Manifest[], dependsOn: Placement["dependsOn"]): pulumi.Resource[] =>
    objects.flatMap((object) => target.own(object, placed(object, dependsOn)));
  const needed = ownAll([...authentications, ...routes], at.dependsOn);
  const { dependsOn } = pulumi.mergeOptions({ dependsOn: [...needed, ...ownAll(authorizations, needed)] }, at);
  if (routes.length === 0 || component.isExport) return { server, resources: ownAll([server], dependsOn) };

  // Linkerd accepts a route only once its Server exists. So the Server comes without effect, and a patch gives it its port.
  const { port, ...spec } = server.spec as { port: unknown };
  const idle = target.own(
    { ...server, spec: { ...spec, port: NO_PORT } },
    { ...placed(server, dependsOn), ignoreChanges: ["spec.port"] },
  );
  const beforeCreate = gate.hook(async () => {
    if (!(await areAccepted(await scope.sources.cluster(), routes)))
      gate.warn(
        "Linkerd's policy controller has not accepted the routes yet. Until it does, callers with paths are denied.",
      );
    return [];
  });
  gate.declare("patch", {});
  const { name, namespace } = server.metadata;
  const own = placed(server, idle);
  const retained = { force: true, retainOnDelete: true, hooks: { beforeCreate } };
  const fields = { ...server, metadata: { name, namespace }, spec: { port } };
  return { server, resources: target.patch(fields, { ...own, name: `${own.name}-port`, ...retained }) };
}
