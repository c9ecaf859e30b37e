import * as pulumi from "@pulumi/pulumi";
import { STAGE_ANNOTATION } from "../../../core/export/layout";
import { NEVER_PRUNE, PATCH_ANNOTATIONS, PROTECTED_ANNOTATION } from "../../../core/export/patches";
import { describeObject, type Manifest } from "../../../core/kubernetes/manifest";
import type { ChartSource } from "../../../core/linkerd/chart-source";
import { TRUST_ROOTS_CONFIG_MAP } from "../../../core/linkerd/names";
import { clusterScopedKinds, kindOf } from "../../../core/overlay/kinds";
import { isKubeSystem } from "../../../core/overlay/naming";
import { inOrderOfCreation, patchOf } from "../../../core/overlay/order";
import { kubernetesProviderOf } from "../../scope/sources";
import type { Scope } from "../../scope/scope";
import { annotated, type DataObject, encodedData, type ObjectSpec } from "../objects";
import type { Charts, Delivery, ExtensionChart, Placement, Target } from "../target";
import { controlPlaneOf, crdsOf, renderExtension } from "./charts";

/** Objects, and promises of more. A promise rejects if a component's checks fail. */
export type Collection = (ObjectSpec | Promise<ObjectSpec[]>)[];

const collections = new WeakMap<pulumi.ProviderResource, Collection>();

/**
 * Takes a provider offline: the objects that this package's components would create under it go into the returned list, whole, and
 * no cluster is read. The list is complete once their constructors have returned. Give it to `FluxExport` as
 * `manifests`.
 *
 * @see docs/flux.md
 */
export function collectObjects(provider: pulumi.ProviderResource): Collection {
  const objects: Collection = [];
  collections.set(provider, objects);
  return objects;
}

export function collectionFor(component: pulumi.Resource): Collection | undefined {
  const provider = kubernetesProviderOf(component);
  return provider && collections.get(provider);
}

/** Collects objects for `FluxExport`. Flux keeps the order, so there is nothing to depend on. */
export class FilesTarget implements Target {
  private readonly objects: Collection;

  constructor(
    private readonly scope: Scope,
    collection: Collection,
  ) {
    // The export has read the collection by the time that a late component makes its objects.
    this.objects = scope.component.isLate ? [] : collection;
    collection.push(
      scope.gate.passed.then(async () => (scope.component.isLate ? (await Promise.all(this.objects)).flat() : [])),
    );
  }

  own(object: ObjectSpec, at?: Placement): pulumi.Resource[] {
    this.objects.push(this.kept(at?.stage ? annotated(object, { [STAGE_ANNOTATION]: at.stage }) : object));
    return [];
  }

  ownData(object: DataObject): pulumi.Resource[] {
    // Kept in the state, so that a stack that comes back from Flux still knows its objects.
    this.scope.ownerId();
    const isProtected = this.scope.component.isProtected && object.metadata.name === TRUST_ROOTS_CONFIG_MAP;
    // Who has signed is known only with a cluster to observe.
    const isObserved = this.scope.evidence.declared("trust").some(({ settings }) => settings.rotation.observe);
    const annotations = {
      ...(isObserved && object.metadata.annotations),
      ...(isProtected && { [PROTECTED_ANNOTATION]: "true" }),
    };
    const metadata = { ...object.metadata, annotations };
    return object.data ? this.own({ ...object, metadata, data: encodedData(object) }) : [];
  }

  ownNamespace(object: ObjectSpec, at: Placement): pulumi.Resource[] {
    this.scope.ownerId();
    return this.own(object, at);
  }

  patch(fields: ObjectSpec, at?: Placement): pulumi.Resource[] {
    return this.own(annotated(fields, PATCH_ANNOTATIONS), at);
  }

  annotate(): void {}

  installCharts(charts: Charts): void {
    const { scope } = this;
    this.declareExported(
      scope.marks.isSecret("values"),
      "controlPlane.values",
      "which the chart publishes in linkerd-config",
    );
    this.addRendered(charts.crds, () => crdsOf(charts));
    this.addRendered(charts.controlPlane, () => controlPlaneOf(charts, scope.marks));
  }

  installExtension(chart: ExtensionChart, { parent }: Placement): void {
    const { scope } = this;
    this.declareExported(
      scope.marks.isSecret(...chart.args.values),
      chart.args.values[0]!,
      "which the chart may put anywhere",
    );
    this.addRendered(chart.source, () => renderExtension(parent, chart, scope.marks));
  }

  async deliver(
    objects: readonly Manifest[],
    { clusterScopedKinds: extraKinds, skipIfNotServed = [] }: Delivery,
  ): Promise<Manifest[]> {
    for (const kind of skipIfNotServed.filter((one) => objects.some((object) => kindOf(object) === one)))
      this.scope.gate.warn(
        `An export cannot skip ${kind}: Flux applies no workload until the cluster serves that kind. Install its CRD, or remove those objects.`,
      );
    const clusterScoped = clusterScopedKinds(objects, extraKinds);
    for (const object of inOrderOfCreation(objects)) {
      // Pulumi puts an object with no namespace into `default`. Flux refuses it.
      if (!clusterScoped.has(kindOf(object))) object.metadata.namespace ||= "default";
      this.declareExported(
        object.kind !== "Secret" && this.scope.marks.holdsSecret(object),
        describeObject(object),
        "and is no Secret",
      );
      if (isKubeSystem(object)) this.patch(patchOf(object));
      else this.own(object);
    }
    return this.scope.gate.passed.then(() => [...objects]);
  }

  private kept(object: ObjectSpec): ObjectSpec {
    return this.scope.marks.applyTo(this.scope.component.retains ? annotated(object, NEVER_PRUNE) : object);
  }

  private declareExported(isSecret: boolean, path: string, why: string): void {
    this.scope.gate.declare("exported", { path, isSecret, why });
  }

  /** A preview that cannot find a chart has an unknown in its place. */
  private addRendered(source: ChartSource, render: () => Promise<ObjectSpec[]>): void {
    if (source.chart === pulumi.runtime.unknownValue) return void this.objects.push(source.chart as never);
    this.objects.push(this.scope.gate.passed.then(async () => (await render()).map((object) => this.kept(object))));
  }
}
