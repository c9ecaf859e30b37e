/** What the three extensions' components share. */
import type * as pulumi from "@pulumi/pulumi";
import type { ArgPath } from "../../core/args/paths";
import { coreRef } from "../../core/kubernetes/manifest";
import { argOf, type ExtensionId, EXTENSIONS, extensionValues, namespaceMetadata } from "../../core/linkerd/extensions";
import { locateChart, releaseOf } from "../charts/locate";
import type { ChartArgPaths } from "../charts/wiring";
import { podSecurityLabel } from "../namespaces/pod-security";
import type { MeshSettings } from "../scope/args";
import type { Scope } from "../scope/scope";
import type { Placement } from "../targets/target";

/** Its Secrets need it before its chart does, so a `Mesh` makes it first. */
export function extensionNamespace(scope: Scope, settings: MeshSettings, id: ExtensionId, at: Placement): void {
  const { namespace } = settings.extensions[id];
  const { labels, annotations } = namespaceMetadata(id, settings.extensions[id]);
  const level = podSecurityLabel(scope, settings, namespace, id === "cni");
  const metadata = { name: namespace, labels: { ...labels, ...level }, annotations };
  const own = {
    ...at,
    name: `${at.name}-namespace`,
    adopt: settings.adopt,
    stage: id === "cni" ? "cni" : "mesh",
  } as const;
  scope.namespace = [
    ...scope.namespace,
    ...scope.target.ownNamespace({ ...coreRef("Namespace", namespace), metadata }, own),
  ];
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
  const shared = [...Object.values(EXTENSIONS[id].shared), "commonLabels"];
  const valueArgs: ArgPath[] = [
    arg("values"),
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
  scope.gate.declare("extension", { settings, id, name: at.name, release });
  const chart = {
    id,
    source,
    release: release.wanted,
    namespace: own.namespace,
    values: extensionValues(id, settings),
    caBundlePem,
    args,
  };
  scope.target.installExtension(chart, { ...at, adopt: settings.adopt });
  return scope.gate.after(scope.marks.output([arg("namespace")], own.namespace));
}
