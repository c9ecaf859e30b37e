import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { structureProblems } from "../core/args/structure";
import { problemsOf } from "../core/args/validate";
import { describeObject, type Manifest } from "../core/kubernetes/manifest";
import { withoutRecords } from "../core/kubernetes/takeover";
import { applyOverlay } from "../core/overlay/apply";
import { refuseFirst } from "../core/overlay/limits";
import { overlaySchema } from "../core/overlay/schema";
import type { OverlayChanges } from "../core/overlay/types";
import { InputError, type Problem, refuse, when } from "../core/problems";
import { readManifestFiles } from "./files/manifests";
import type { OverlayArgs } from "./overlay-args";
import { readPatchFile } from "./overlay-patches";
import { type Grammar, parse } from "./scope/args";
import { assemble, whenAssembled } from "./scope/assemble";

/** The args once their Outputs have arrived. */
export type PlainOverlayArgs = Omit<OverlayArgs, keyof OverlayChanges> & OverlayChanges;

/**
 * Base manifests with one environment's changes, as a Kustomize overlay would make them. A kube-system Namespace among
 * them is patched, not owned.
 *
 * @see docs/environments.md
 */
export class Overlay extends pulumi.ComponentResource {
  /** The objects that were deployed, as `Kind namespace/name`. */
  readonly objects: pulumi.Output<string[]>;

  constructor(name: string, args: OverlayArgs = {}, opts: pulumi.ComponentResourceOptions = {}) {
    const warnings: string[] = [];
    const grammar: Grammar<Manifest[]> = {
      schema: overlaySchema,
      settingsOf: (given) => applied(`Overlay "${name}"`, given, (message) => warnings.push(message)),
    };
    const parsed = parse("Overlay", name, args, grammar);
    // The manifests and patches may hold Secrets, and args are stored in clear.
    const { manifests, resources, patches, ...settings } = args;
    super("linkerd:index:Overlay", name, settings, opts);
    const made = assemble(this, parsed, opts, (scope, objects) => {
      for (const message of warnings) scope.gate.warn(message);
      const delivered = scope.target.deliver(objects, args, { name, parent: this });
      const names = delivered.then((all) => all.map(describeObject));
      return {
        objects: scope.gate.after(scope.marks.output(["namespace", "namePrefix", "nameSuffix", "remove"], names)),
      };
    });
    this.objects = made.output("objects");
    this.registerOutputs(made.toSave());
  }

  protected override initialize(): Promise<undefined> {
    return whenAssembled(this);
  }
}

/** Reads the base and applies the changes. It registers nothing. */
export function objectsOf(subject: string, args: PlainOverlayArgs, warn: (message: string) => void): Manifest[] {
  refuse(subject, structureProblems(overlaySchema, args));
  refuse(subject, problemsOf(overlaySchema, args));
  return applied(subject, args, warn);
}

function applied(subject: string, args: PlainOverlayArgs, warn: (message: string) => void): Manifest[] {
  const { base = [], manifests = [], skipIfNotServed, ...changes } = args;
  try {
    const all = [...readManifestFiles(subject, base), ...manifests];
    const objects = applyOverlay(all, changes, { warn, readFile: readPatchFile });
    refuse(subject, unknownCoreKinds(objects));
    return objects.map(withoutRecords);
  } catch (error) {
    // Each file lists its own first problems, and a folder may have many files.
    if (error instanceof InputError) refuseFirst(subject, error.problems);
    throw error;
  }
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
