import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { structureProblems } from "../core/args/structure";
import { problemsOf } from "../core/args/validate";
import { describeObject, type Manifest } from "../core/kubernetes/manifest";
import { withoutRecords } from "../core/kubernetes/takeover";
import { applyOverlay } from "../core/overlay/apply";
import type { ImageOverride } from "../core/overlay/images";
import { YAML_LIMITS } from "../core/overlay/read-yaml";
import { overlaySchema } from "../core/overlay/schema";
import type { LabelSet, OverlayChanges, ReferenceRule, Removal } from "../core/overlay/types";
import { type Problem, refuse, when } from "../core/problems";
import { readManifestFiles } from "./files/manifests";
import { Scope } from "./scope/scope";

// These lists' entries are typed as Inputs only because Pulumi's Go generator leaves out the type of an entry in a plain
// list, and then no part of the Go SDK compiles.
export interface OverlayArgs extends Omit<OverlayChanges, "labels" | "images" | "remove" | "references"> {
  /** Labels to add to every object. Plain values only. */
  readonly labels?: pulumi.Input<LabelSet>[];
  /** Applied in order, each to the result of the one before. Plain values only. */
  readonly images?: pulumi.Input<ImageOverride>[];
  /** Objects that this environment does not have. Plain values only. */
  readonly remove?: pulumi.Input<Removal>[];
  /** Reference fields to follow, besides the built-in ones. Plain values only. */
  readonly references?: pulumi.Input<ReferenceRule>[];
  /** YAML or JSON files, or folders of them, relative to the folder of `Pulumi.yaml`. */
  readonly base?: string[];
  /** Base objects that are already parsed: plain data, with no Outputs. They follow those of `base`. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- Pulumi's schema inference refuses `unknown`.
  readonly manifests?: Record<string, any>[];
  /**
   * Kinds to leave out, with a warning, on a cluster that does not serve them: `IngressRoute.traefik.io`. By default
   * such an object is an error.
   */
  readonly skipIfNotServed?: string[];
}

/** What is left once Outputs have been refused. */
export type PlainOverlayArgs = Omit<OverlayArgs, keyof OverlayChanges> & OverlayChanges;

/** Base manifests with one environment's changes. A kube-system Namespace among them is patched, not owned. */
export class Overlay extends pulumi.ComponentResource {
  /** The objects that were deployed, as `Kind namespace/name`. */
  readonly objects: pulumi.Output<string[]>;

  constructor(name: string, args: OverlayArgs = {}, opts: pulumi.ComponentResourceOptions = {}) {
    const subject = `Overlay "${name}"`;
    const warnings: string[] = [];
    const objects = objectsOf(subject, args, (message) => warnings.push(message));
    // The manifests may hold Secrets, and args are stored in clear.
    const { manifests, resources, ...settings } = args;
    super("linkerd:index:Overlay", name, settings, opts);
    const scope = Scope.enter(this, subject, name, opts);
    for (const message of warnings) scope.warn(message);

    const delivered = scope.target.deliver(objects, args, { name, parent: this });
    this.objects = pulumi.output(delivered.then((all) => all.map(describeObject)));
    scope.leave(this);
    this.registerOutputs({ objects: this.objects });
  }
}

/** Reads the base and applies the changes. It registers nothing. */
export function objectsOf(subject: string, args: OverlayArgs, warn: (message: string) => void): Manifest[] {
  // An object stands two levels down, in a list.
  refuse(subject, structureProblems(args, { depth: YAML_LIMITS.depth + 2, laterPems: false }));
  refuse(subject, problemsOf(overlaySchema, args));
  const { base = [], manifests = [], skipIfNotServed, ...changes } = args as PlainOverlayArgs;
  const objects = applyOverlay([...readManifestFiles(subject, base, warn), ...manifests], changes, { warn });
  refuse(subject, unknownCoreKinds(objects));
  return objects.map(withoutRecords);
}

/** The provider has a class for every kind of the core group, and takes no other under `v1`. */
function unknownCoreKinds(objects: readonly Manifest[]): Problem[] {
  return objects.flatMap((object) =>
    when(
      object.apiVersion === "v1" && !Object.hasOwn(k8s.core.v1, object.kind),
      describeObject(object),
      "v1 has no such kind. Correct its kind or apiVersion.",
    ),
  );
}
