import * as pulumi from "@pulumi/pulumi";
import type { ImageOverride } from "../core/overlay/images";
import { describeObject, type Manifest } from "../core/kubernetes/manifest";
import { applyOverlay } from "../core/overlay/apply";
import { clusterScopedKinds, definedKind, kindOf } from "../core/overlay/kinds";
import { YAML_LIMITS } from "../core/overlay/read-yaml";
import { overlaySchema } from "../core/overlay/schema";
import type { LabelSet, OverlayChanges, ReferenceRule, Removal } from "../core/overlay/types";
import { type Problem, refuse } from "../core/problems";
import { structureProblems } from "../core/args/structure";
import { problemsOf } from "../core/args/validate";
import { readManifestFiles } from "./files/manifests";
import { Deployer, unknownCoreKinds } from "./targets/cluster/manifests";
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

    if (scope.collected) setDefaultNamespace(objects, args.clusterScopedKinds);

    const skippable = new Set(args.skipIfNotServed);
    const isOptional = (object: Manifest): boolean => skippable.has(kindOf(object)) && !scope.collected;
    const deployer = new Deployer(scope, this, name);
    deployer.deploy(objects.filter((object) => !isOptional(object)));

    let absent = new Set<Manifest>();
    scope.check(async () => {
      absent = await unserved(scope, objects);
      deployer.deploy(objects.filter((object) => isOptional(object) && !absent.has(object)));
      return [...absent].flatMap((object) => reportUnserved(scope, object, isOptional(object)));
    });

    const deployed = (): string[] => objects.filter((object) => !absent.has(object)).map(describeObject);
    this.objects = pulumi.output(scope.passed.then(deployed));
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
  return objects;
}

/** Pulumi puts an object with no namespace into `default`. Flux refuses it. */
function setDefaultNamespace(objects: readonly Manifest[], extraKinds?: readonly string[]): void {
  const clusterScoped = clusterScopedKinds(objects, extraKinds);
  for (const object of objects) if (!clusterScoped.has(kindOf(object))) object.metadata.namespace ||= "default";
}

/** The objects whose kind neither the cluster nor the overlay itself defines. */
async function unserved(scope: Scope, objects: readonly Manifest[]): Promise<Set<Manifest>> {
  const cluster = await scope.cluster();
  if (!cluster) return new Set();
  const defined = new Set(objects.map(definedKind));
  const others = objects.filter((object) => !defined.has(kindOf(object)));
  const served = await Promise.all(others.map(({ apiVersion, kind }) => cluster.serves(apiVersion, kind)));
  return new Set(others.filter((_, index) => !served[index]));
}

function reportUnserved(scope: Scope, object: Manifest, optional: boolean): Problem[] {
  const path = describeObject(object);
  const cause = `the cluster does not serve ${object.kind} in ${object.apiVersion}`;
  if (optional) scope.warn(`${path} is left out: ${cause}. Install its CRD, and the next update adds it.`);
  else if (scope.awaitsDependencies) scope.warn(`${path} will fail unless this update installs its CRD: ${cause}.`);
  else return [{ path, message: `${cause}. Install its CRD, or list ${kindOf(object)} in skipIfNotServed.` }];
  return [];
}
