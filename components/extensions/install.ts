/** What the three extensions' components share. */
import type * as pulumi from "@pulumi/pulumi";
import type { ArgPath } from "../../core/args/paths";
import { coreRef, type Manifest } from "../../core/kubernetes/manifest";
import { SKIP_SUBNETS } from "../../core/linkerd/cni-plugin";
import { argOf, type ExtensionId, EXTENSIONS, extensionValues, namespaceMetadata } from "../../core/linkerd/extensions";
import { valueAt } from "../../core/overlay/paths";
import { locateChart, ownValuesOf, releaseOf } from "../charts/locate";
import { renderChart } from "../charts/render";
import type { ChartArgPaths } from "../charts/wiring";
import { podSecurityLabel } from "../namespaces/pod-security";
import type { MeshSettings } from "../scope/args";
import type { Scope } from "../scope/scope";
import type { Placement } from "../targets/target";

/** Its Secrets need it before its chart does, so a `Mesh` makes it first. */
export function extensionNamespace(scope: Scope, settings: MeshSettings, id: ExtensionId, at: Placement): void {
  const { namespace, createNamespace } = settings.extensions[id];
  const { labels, annotations } = namespaceMetadata(id, settings.extensions[id]);
  // Pod Security in a namespace of the user's is theirs to set.
  const level = createNamespace ? podSecurityLabel(scope, settings, namespace, id === "cni") : {};
  const object = {
    ...coreRef("Namespace", namespace),
    metadata: { name: namespace, labels: { ...labels, ...level }, annotations },
  };
  const own = {
    ...at,
    name: `${at.name}-namespace`,
    adopt: settings.adopt,
    stage: id === "cni" ? "cni" : "mesh",
  } as const;
  if (!createNamespace)
    scope.gate.declare("borrowedNamespace", { namespace, path: argOf(settings, id, "createNamespace") });
  if (!createNamespace && !scope.component.isExport) scope.gate.declare("patch", {});
  const made = createNamespace ? scope.target.ownNamespace(object, own) : scope.target.patch(object, own);
  scope.namespace = [...scope.namespace, ...made];
}

/** Returns the output `namespace`. */
export function installExtension(
  scope: Scope,
  settings: MeshSettings,
  id: ExtensionId,
  at: Placement,
  caBundlePem?: pulumi.Output<string>,
): pulumi.Output<string> {
  const own = settings.extensions[id];
  const arg = (field: ArgPath): ArgPath => argOf(settings, id, field);
  const shared = [...Object.values(EXTENSIONS[id].shared), "commonLabels", ...(id === "cni" ? [SKIP_SUBNETS] : [])];
  const valueArgs: ArgPath[] = [
    arg("values"),
    "images",
    ...shared.map((path) => `${settings.alone ? "controlPlaneValues" : "values"}.${path}` as const),
  ];
  const args: ChartArgPaths = {
    values: valueArgs,
    all: [
      ...valueArgs,
      arg("namespace"),
      "namespace",
      "linkerdNamespace",
      "trustDomain",
      "highAvailability",
      "linkerdVersion",
    ],
    source: [arg("charts"), arg("chartName"), arg("chartVersion"), "charts"],
  };
  const source = locateChart(scope, EXTENSIONS[id].chart, settings.version, own, {
    args: args.source,
    path: arg("charts"),
  });
  const release = releaseOf(source, settings.version, own.values);
  const render = (values = own.values): Promise<Manifest[]> => {
    const edited = { ...settings, extensions: { ...settings.extensions, [id]: { ...own, values } } };
    return renderChart(at.parent, EXTENSIONS[id].chart, source, own.namespace, extensionValues(id, edited));
  };
  scope.gate.declare("extension", { settings, id, name: at.name, release, render });
  scope.gate.declare("values", {
    path: arg("values"),
    chart: EXTENSIONS[id].chart,
    values: own.values,
    own: ownValuesOf(source),
    render,
  });
  const chart = {
    id,
    source,
    release: release.wanted,
    namespace: own.namespace,
    values: extensionValues(id, settings),
    caBundlePem,
    skipSubnets: String(valueAt(settings.controlPlane.values, ...SKIP_SUBNETS.split(".")) ?? "") || undefined,
    args,
    render,
  };
  scope.target.installExtension(chart, { ...at, adopt: settings.adopt });
  return scope.gate.after(scope.marks.output([arg("namespace")], own.namespace));
}
