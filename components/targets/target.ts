/** Where a component's objects go: into a cluster, or into files for Git. Components never ask which. */
import * as pulumi from "@pulumi/pulumi";
import type { Stage } from "../../core/export/layout";
import type { Manifest, ObjectRef } from "../../core/kubernetes/manifest";
import type { ChartSource } from "../../core/linkerd/chart-source";
import type { Bundles, Values } from "../../core/linkerd/chart-values";
import type { ExtensionId } from "../../core/linkerd/extensions";
import type { LinkerdVersion } from "../../core/linkerd/version";
import type { Declarations } from "../../guards/declarations";
import type { ChartArgPaths } from "../charts/wiring";
import type { DataObject, ObjectSpec } from "./objects";

/** Where an object's resource stands in the stack. */
export interface Placement extends pulumi.CustomResourceOptions {
  readonly name: string;
  readonly parent: pulumi.Resource;
  /** Takes over the object if it exists. Without it, that is refused. */
  readonly adopt?: boolean;
  /** What to do if another has made the object, where adopting it is no way out. */
  readonly ifTaken?: string;
  /** For a patch: takes its fields from whoever has set them otherwise. */
  readonly force?: boolean;
  /** The fields that the component's outputs describe. */
  readonly shows?: Record<string, unknown>;
  /** Its folder in an export, where its kind does not tell. */
  readonly stage?: Stage;
}

/** What an object's live state calls for. */
export type Adjust = (live: Manifest) => Adjustment | undefined | Promise<Adjustment | undefined>;
type Adjustment = { readonly annotations?: Record<string, string>; readonly opts?: pulumi.CustomResourceOptions };

/** Linkerd's two charts, and what to render them with. */
export type Charts = Declarations["charts"] & {
  readonly crds: ChartSource;
  readonly controlPlane: ChartSource;
  readonly bundles: Record<keyof Bundles, pulumi.Output<string>>;
};

/** An extension's chart, and what to render it with. */
export interface ExtensionChart {
  readonly id: ExtensionId;
  readonly source: ChartSource;
  readonly release: LinkerdVersion;
  readonly namespace: string;
  readonly values: Values;
  /** For the objects by which the API server calls it. */
  readonly caBundlePem?: pulumi.Output<string>;
  /** For the CNI plugin, whose chart has no value for it. */
  readonly skipSubnets?: string;
  readonly args: ChartArgPaths;
  render(): Promise<Manifest[]>;
}

/** Each method that declares an object returns what to depend on. Nothing is delivered until the checks have passed. */
export interface Target {
  /** An object that the stack owns. */
  own(object: ObjectSpec, at: Placement, adjust?: Adjust): pulumi.Resource[];
  /** One whose data changes in place. Its annotations are for later updates to read. */
  ownData(object: DataObject, at: Placement): pulumi.Resource[];
  /** Linkerd's namespace. One that existed before is never deleted. */
  ownNamespace(object: ObjectSpec, at: Placement): pulumi.Resource[];
  /** Some fields of an object that the stack may not own. */
  patch(fields: ObjectSpec, at: Placement): pulumi.Resource[];
  /** Leaves annotations for later updates on an object that another controller fills. */
  annotate(object: ObjectRef, annotations: Record<string, pulumi.Input<string>>, at: Placement): void;
  installCharts(charts: Charts, at: Placement): void;
  installExtension(chart: ExtensionChart, at: Placement): void;
  /** An overlay's objects. The result is those that are delivered, once the checks have passed. */
  deliver(objects: readonly Manifest[], settings: Delivery, at: Placement): Promise<Manifest[]>;
}

export type Delivery = Partial<Record<"skipIfNotServed" | "clusterScopedKinds", readonly string[]>>;
