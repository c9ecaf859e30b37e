/** The one way that an object becomes a resource. */
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { isDeferred } from "../../../core/args/validate";
import type { Manifest } from "../../../core/kubernetes/manifest";
import { canDrain, draining } from "../../../core/linkerd/draining";
import { isSummarised, type Revision, upgradeSummary } from "../../../core/linkerd/upgrade-summary";
import { ifSeen } from "../../../guards/guard";
import { forEngine } from "../../run/engine";
import { appliedTo } from "../../scope/applied";
import { resourcesBehind } from "../../scope/inputs";
import { savedChild } from "../../scope/record";
import type { Scope } from "../../scope/scope";
import { settle } from "../../scope/settle";
import { annotated, HAS_SECRETS, type ObjectSpec } from "../objects";
import type { Placement } from "../target";

type ResourceClass = new (name: string, args: never, opts?: pulumi.CustomResourceOptions) => pulumi.CustomResource;

function classOf({ apiVersion, kind }: ObjectSpec, className: string): ResourceClass {
  const group = {
    v1: k8s.core.v1,
    "admissionregistration.k8s.io/v1": k8s.admissionregistration.v1,
    "apiregistration.k8s.io/v1": k8s.apiregistration.v1,
  }[apiVersion];
  if (group) return (group as unknown as Record<string, ResourceClass>)[className]!;
  return className === `${kind}Patch` ? k8s.apiextensions.CustomResourcePatch : k8s.apiextensions.CustomResource;
}

/** Options under which a resource waits for the scope's checks and namespace, and for the resources behind `outputs`. */
function gated<T extends pulumi.ResourceOptions>(
  scope: Scope,
  opts: T,
  namespaced: boolean,
  outputs: readonly unknown[] = [],
): T {
  const passed = scope.gate.passed.then(() => (namespaced ? scope.namespace : []));
  // Side by side, because merging with an unknown Output would lose the others.
  const dependsOn = [
    passed,
    opts.dependsOn,
    resourcesBehind(Object.values(scope.outputArgs)),
    resourcesBehind(outputs),
  ];
  return forEngine({ ...opts, dependsOn });
}

export function register(scope: Scope, className: string, object: ObjectSpec, at: Placement): pulumi.Resource[] {
  const { name, adopt, ifTaken, force, stage, shows, ...opts } = at;
  const resource = classOf(object, className);
  const { annotations = {}, namespace } = object.metadata;
  const later = Object.entries(annotations).filter(([, value]) => isDeferred(value));
  // With an Output in it, all of the metadata would reach a user's transform as one Output.
  const arrived = later.map(([key, output]) => [key, settle(output).then(({ value }) => value)]);
  // A patch's outputs are the whole live object, with labels that may come from a secret value.
  const showsSecret = className.endsWith("Patch") && namespace !== undefined && scope.marks.isSecret("values");
  if (showsSecret) opts.additionalSecretOutputs = ["metadata"];
  const added = { ...Object.fromEntries(arrived), ...(showsSecret && HAS_SECRETS) };
  const props = scope.marks.applyTo(Object.keys(added).length > 0 ? annotated(object, added) : object);
  const made = new resource(name, props as never, gated(scope, opts, namespace !== undefined, later));
  if (shows) scope.applied.push(() => appliedTo(made, name, shows, savedChild(scope, name)));
  return [made];
}

/** A chart whose objects count among the scope's, and whose servers drain where Kubernetes can do that. */
export function registerChart(
  scope: Scope,
  name: string,
  args: k8s.helm.v4.ChartArgs,
  opts: pulumi.ComponentResourceOptions,
): k8s.helm.v4.Chart {
  const children: { name: string; type: string }[] = [];
  const summarised: Manifest[] = [];
  const first: pulumi.ResourceTransform = async ({ custom, name, type, props, opts }) => {
    if (!custom) return undefined;
    children.push({ name, type });
    const { apiVersion, kind, metadata } = props as ObjectSpec;
    scope.objects.push({ apiVersion, kind, metadata });
    if (isSummarised(props as Manifest)) summarised.push(props as Manifest);
    if (kind !== "Deployment") return undefined;
    const version = await ifSeen(scope.sources.cluster().then((cluster) => cluster.version()));
    return canDrain(version) ? { props: draining(props as ObjectSpec), opts } : undefined;
  };
  const chart = new k8s.helm.v4.Chart(
    name,
    args,
    gated(scope, { ...opts, transforms: [first, ...opts.transforms!] }, true),
  );
  // In `chart.resources`, an object of a custom kind is only its ID.
  const urns = chart.resources.apply(() =>
    pulumi.all(children.map((one) => pulumi.createUrn(one.name, one.type, chart))),
  );
  // A secret value may be part of an image's name.
  if (scope.evidence.isPreview && !scope.marks.isSecret("values", "images", "linkerdVersion"))
    chart.urn.apply(() => summarise(scope, summarised, chart));
  scope.resources.push(urns.apply((all) => [chart, ...all.map((urn) => new pulumi.DependencyResource(urn))]));
  return chart;
}

async function summarise(scope: Scope, objects: readonly Manifest[], chart: pulumi.Resource): Promise<void> {
  const cluster = await scope.cluster();
  const revisions = objects.map(async (wanted): Promise<Revision[]> => {
    const live = cluster && (await ifSeen(cluster.get(wanted)));
    return live ? [[live, wanted]] : [];
  });
  const summary = upgradeSummary((await Promise.all(revisions)).flat());
  if (summary) await pulumi.log.info(summary, chart);
}
