/** Applies the rules on workloads: those that one object decides as it arrives, and the others with the whole stack. */
import { parseVersion } from "../../core/linkerd/version";
import type { Finding } from "../finding";
import type { Rule } from "../rule";
import { CONTROL_PLANE, declaredVersion, FLUX_EXPORT, MESH } from "../stack/components";
import { type Declaration, declarationOf, exportedDeclarations } from "../stack/objects";
import { copyResource, kubernetesKind, type Resource, type SdkResource } from "../stack/resources";
import { at, listAt } from "../stack/unknown";
import { type AppObject, appObjectOf, Apps, isAppKind } from "./objects";

const FIRST_WITH_NATIVE_SIDECARS = 20;

type Found = Finding & { readonly rule: Rule };

export class WorkloadReview {
  private readonly byCluster = new Map<string, AppObject[]>();
  private readonly meshes: Resource[] = [];
  private readonly rules: readonly Rule[];

  constructor(rules: readonly Rule[]) {
    this.rules = rules.filter((rule) => rule.checkObject ?? rule.checkAmong);
  }

  take(args: SdkResource): Found[] {
    if (this.rules.length === 0) return [];
    if (args.type === MESH || args.type === CONTROL_PLANE) this.meshes.push(copyResource(args));
    return declarationsOf(args).flatMap((declaration) => {
      const cluster = declaration.via ?? declaration.resource.cluster;
      const object = appObjectOf(declaration, cluster);
      (this.byCluster.get(cluster) ?? this.byCluster.set(cluster, []).get(cluster)!).push(object);
      return this.judge((rule) => rule.checkObject?.(object));
    });
  }

  stack(): Found[] {
    const defaults = new Set(this.meshes.map(hasNativeSidecars));
    return [...this.byCluster.values()].flatMap((objects) => {
      const apps = new Apps(objects, defaults.size === 1 ? [...defaults][0] : undefined);
      return objects.flatMap((object) => this.judge((rule) => rule.checkAmong?.(object, apps)));
    });
  }

  private judge(check: (rule: Rule) => Iterable<Finding> | undefined): Found[] {
    return this.rules.flatMap((rule) => [...(check(rule) ?? [])].map((finding) => ({ ...finding, rule })));
  }
}

function declarationsOf(args: SdkResource): Declaration[] {
  if (args.type === FLUX_EXPORT) {
    const resource = copyResource(args);
    return exportedDeclarations(resource, listAt(resource.props, "manifests")).filter(({ kind, group }) =>
      isAppKind(kind, group),
    );
  }
  const { kind, group } = kubernetesKind(args.type) ?? {};
  // Copying all of each workload would cost more than the rules do.
  return kind && isAppKind(kind, group)
    ? [{ ...declarationOf(copyResource({ ...args, props: {} })), body: args.props }]
    : [];
}

function hasNativeSidecars(mesh: Resource): boolean | undefined {
  const given = at(mesh.type === MESH ? mesh.props.controlPlane : mesh.props, "values", "proxy", "nativeSidecar");
  const version = parseVersion(declaredVersion(mesh) ?? "");
  if (given !== undefined) return typeof given === "boolean" ? given : undefined;
  return version && version.minor >= FIRST_WITH_NATIVE_SIDECARS;
}
