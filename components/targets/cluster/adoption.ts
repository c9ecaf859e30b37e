/** Taking over objects that exist already. The guard `existing-object` has judged whether that may be. */
import * as pulumi from "@pulumi/pulumi";
import { describeObject, type Manifest, type ObjectRef, qualifiedName } from "../../../core/kubernetes/manifest";
import { isPulumi } from "../../../core/kubernetes/ownership";
import { earlierManagers, handingOver, leftovers, TAKEOVER_ANNOTATION } from "../../../core/kubernetes/takeover";
import { holderOf } from "../../../core/state";
import { ifSeen } from "../../../guards/guard";
import type { Scope } from "../../scope/scope";
import { annotated, type ObjectSpec } from "../objects";
import type { Adjust } from "../target";

/** Undefined also in a preview that cannot read the cluster. */
async function liveCopy(scope: Scope, object: ObjectRef): Promise<Manifest | undefined> {
  const reading = scope.cluster().then((cluster) => cluster?.get(object));
  return scope.evidence.isPreview ? ifSeen(reading) : reading;
}

/**
 * A change to a resource that depends on its live object. Only transforms can set options from something awaited.
 * `object` may be left out only for a chart's children.
 */
export function whenLive(scope: Scope, object: ObjectRef | undefined, adjust: Adjust): pulumi.ResourceTransform {
  return async ({ custom, props, opts }) => {
    const live = custom ? await liveCopy(scope, object ?? (props as ObjectRef)) : undefined;
    const changed = live && (await adjust(live));
    if (!changed) return undefined;
    const marked = changed.annotations ? annotated(props as ObjectSpec, changed.annotations) : props;
    return { props: marked, opts: pulumi.mergeOptions(opts, changed.opts) };
  };
}

/**
 * Imports the object if it exists. Newer providers refuse to create over it, and older ones would overwrite it. One that
 * the stack holds already is either this very resource, or is refused when Pulumi comes to create it.
 */
export function importing(scope: Scope, object?: ObjectRef): pulumi.ResourceTransform {
  return whenLive(scope, object, async (live) =>
    holderOf(await scope.history, live) ? undefined : { opts: { import: qualifiedName(live) } },
  );
}

/** Lets the provider's next update of the object take its fields from whoever declared it before. */
export async function handOverFields(scope: Scope, wanted: ObjectSpec): Promise<[]> {
  // A namespace's other labels are its maker's to keep.
  if (wanted.kind !== "Namespace")
    await (await scope.cluster())?.amendMetadata(wanted, (live) => handingOver(live, wanted));
  return [];
}

/** An import runs no hook, and would save kubectl's copy of a Secret in clear. So that copy goes first. */
export function handOverBeforeImport(scope: Scope, wanted: ObjectSpec): void {
  scope.writes.push({
    async isDue() {
      const live = await liveCopy(scope, wanted);
      return !!live && !holderOf(await scope.history, live) && !!handingOver(live, wanted);
    },
    act: () => handOverFields(scope, wanted),
  });
}

/** For a chart's ConfigMaps, so that the pods that adoption rolls start with the new data. `sign` shows whose the install is. */
export function writeDataBeforeImport(scope: Scope, sign: ObjectRef, render: () => Promise<Manifest[]>): void {
  const isForeign = async (live: Manifest | undefined): Promise<boolean> =>
    !!live && !holderOf(await scope.history, live);
  scope.writes.push({
    isDue: async () => isForeign(await liveCopy(scope, sign)),
    async act() {
      const cluster = await scope.sources.cluster();
      for (const { apiVersion, kind, metadata, data } of await render()) {
        const ref = { apiVersion, kind, metadata: { name: metadata.name, namespace: metadata.namespace } };
        if (kind === "ConfigMap" && (await isForeign(await cluster.get(ref))))
          await cluster.apply({ ...ref, data }, "pulumi-meshwright");
      }
      return [];
    },
  });
}

/**
 * For a chart's objects. Where an earlier manager holds fields that the chart no longer has, an annotation makes the
 * provider update the object. It merges managers only in a real update, so its dry run would fail on those fields:
 * in a preview the annotation is unknown, which makes it leave the dry run out. A transform that adds fields to a spec
 * must come before this one, or they count as left over.
 */
export function droppingLeftovers(scope: Scope): pulumi.ResourceTransform {
  return async (args) => {
    const wanted = args.props as ObjectSpec;
    const live = args.custom ? await liveCopy(scope, wanted) : undefined;
    if (!live) return undefined;
    // Whoever creates an object holds the API server's defaults too. Of this stack's own, only what it declared counts.
    const declared = holderOf(await scope.history, live)?.outputs.__inputs as object | undefined;
    const dropped = earlierManagers(live, wanted).flatMap((entry) =>
      leftovers(entry, (isPulumi(entry.manager) && declared) || live, wanted)
        .filter((path) => !replacingFields(wanted).includes(path))
        .map((path) => ({ ...entry, path })),
    );
    const foreign = new Set(dropped.filter(({ manager }) => !isPulumi(manager)).map(({ path }) => path));
    if (foreign.size > 0) {
      scope.gate.warn(
        `${describeObject(live)} loses what the earlier install set and the chart does not: ${[...foreign].join(", ")}. ` +
          "To keep a setting, add it to the chart's values.",
      );
    }
    const fresh = pulumi.runtime.isDryRun() ? pulumi.runtime.unknownValue : String(live.metadata.resourceVersion);
    const stamp = dropped.length > 0 ? fresh : live.metadata.annotations?.[TAKEOVER_ANNOTATION];
    return stamp ? { props: annotated(wanted, { [TAKEOVER_ANNOTATION]: stamp }), opts: args.opts } : undefined;
  };
}

/** The fields whose change would make the provider delete an object and create it again. */
export function replacingFields(object: ObjectSpec): string[] {
  if (object.kind !== "Service") return [];
  // An import records what the API server filled in, which would then look removed.
  return ["clusterIP", "type"].filter((field) => !(field in (object.spec as object))).map((field) => `spec.${field}`);
}
